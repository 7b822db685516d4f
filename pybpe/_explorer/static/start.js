function showView() {
  const view = location.hash === "#playground" ? "playground" : "simulator";
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== `${view}-view`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${view}`;
  if (view === "simulator") goTo(step); // what is hidden cannot be measured, and so cannot be fitted
  else pause();
}

startSimulator();
if (data.served) {
  startOwnCorpus();
  startPlayground();
  showView();
  window.addEventListener("hashchange", showView);
} else {
  for (const part of document.querySelectorAll("[data-served]")) part.remove();
}
