"""A program that uses tiktoken through one library: `tiktoken_callers.py LIBRARY [--patch] < text.json`."""

import json
import sys

connections = []


def refuse_connections(event, arguments):
    if event in ("socket.getaddrinfo", "socket.connect"):
        connections.append(repr(arguments))
        raise OSError("this program must not use the network")


def langchain(text):
    from langchain_core.messages import HumanMessage
    from langchain_openai import ChatOpenAI
    from langchain_text_splitters import RecursiveCharacterTextSplitter, TokenTextSplitter

    sizes = {"chunk_size": 60, "chunk_overlap": 10}
    model = ChatOpenAI(model="gpt-4", api_key="unused")
    return [
        TokenTextSplitter(**sizes).split_text(text),  # with GPT-2's encoding
        RecursiveCharacterTextSplitter.from_tiktoken_encoder(model_name="gpt-4", **sizes).split_text(text),
        model.get_token_ids(text),
        model.get_num_tokens_from_messages([HumanMessage(text)]),
    ]


def llama_index(text):
    from llama_index.core.node_parser import SentenceSplitter, TokenTextSplitter
    from llama_index.core.utils import get_tokenizer

    sizes = {"chunk_size": 60, "chunk_overlap": 10}
    return [
        get_tokenizer()(text + "<|endoftext|>"),
        TokenTextSplitter(**sizes).split_text(text),
        SentenceSplitter(**sizes, chunking_tokenizer_fn=lambda part: part.split(". ")).split_text(text),
    ]


def litellm(text):
    import litellm

    messages = [{"role": "user", "content": text}]
    ids = litellm.encode("gpt-4", text)
    counts = [litellm.token_counter(model, messages=messages) for model in ("gpt-4", "gpt-4o")]
    return [ids, litellm.decode("gpt-4", ids), counts]


if __name__ == "__main__":
    sys.addaudithook(refuse_connections)
    if "--patch" in sys.argv:
        import pybpe

        pybpe.patch_tiktoken()
    results = globals()[sys.argv[1]](json.load(sys.stdin))
    cores = {"pybpe": "pybpe._core", "tiktoken": "tiktoken._tiktoken"}
    loaded = [name for name, module in cores.items() if module in sys.modules]
    print(json.dumps({"results": results, "loaded": loaded, "connections": connections}))
