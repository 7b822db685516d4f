// Asks the server (see server.py).

const NO_ANSWER = "the server does not answer. Check that pybpe explore is still running";

/** A function that posts to `path`. It gives the answer, or {error}, or null if a later call overtook it. */
function asker(path) {
  let latest = 0;
  return async (question) => {
    const turn = ++latest;
    const answer = await fetch(path, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(question),
    })
      .then((response) => response.json())
      .catch(() => ({ error: NO_ANSWER }));
    if (turn !== latest) return null;
    return answer.error ? { error: `${answer.error[0].toUpperCase()}${answer.error.slice(1)}.` } : answer;
  };
}
