"""The methods that build prompts: from trusted and untrusted parts, and from conversations."""

from __future__ import annotations

from pybpe._base import BaseTokenizer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from pybpe._core import TokenBatch, Tokens, _Side


class PromptMethods(BaseTokenizer):
    __slots__ = ()

    def encode_parts(
        self, parts: Iterable[str], *, add_special_tokens: bool = True, offsets: bool = False
    ) -> Tokens:
        """Encodes the parts as one text, in which only those marked `Trusted` can give control tokens.

        Args:
            parts: Plain and `Trusted` strings.
            add_special_tokens: As in `encode`.
            offsets: Adds each token's start and end in the joined text.

        Raises:
            ArgumentTypeError: A part is not a `str`.

        Example:
            >>> gpt2.encode_parts([Trusted("<|endoftext|>"), "<|endoftext|>"]).count(50256)
            1
        """
        from pybpe._chat.parts import encode_parts

        return encode_parts(self, parts, add_special_tokens, offsets)

    def encode_chat(
        self,
        messages: Iterable[Any],
        add_generation_prompt: bool = False,
        *,
        tools: Iterable[Any] | None = None,
        documents: Iterable[Any] | None = None,
        chat_template: str | None = None,
        continue_final_message: bool | str = False,
        assistant_mask: bool = False,
        max_length: int | None = None,
        truncation_side: _Side | None = None,
        offsets: bool = False,
        **variables: Any,
    ) -> Tokens:
        """Encodes a conversation with the model's chat template. No message can start or end a turn.

        Args:
            messages: Dicts with a `role` and a `content`.
            add_generation_prompt: Ends the prompt with the start of the assistant's turn.
            tools: The tools that the model may call. Each is a JSON schema, or a function with type hints
                and a docstring.
            documents: Dicts with a `title` and a `text`, for templates that quote sources.
            chat_template: The name of one of the model's templates, or Jinja source.
            continue_final_message: Leaves the last message open, so that the model goes on with it. It may
                name the field to continue, such as `"reasoning_content"`.
            assistant_mask: Adds a column that is 1 on what the model should learn to say, which is each
                reply and its end-of-turn token.
            max_length: The most tokens to give. Nothing is cut without it.
            truncation_side: As in `encode`.
            offsets: Adds each token's start and end in the text that `render_chat` gives.
            **variables: Further variables that the template reads, such as `enable_thinking`.

        Raises:
            ArgumentError: There is no template, the template refuses the messages, a keyword is unknown, or
                the assistant mask would be empty.
            UnsupportedError: The template does not show for certain where a reply starts or ends.
            MissingExtraError: The extra `chat` is not installed.

        Example:
            >>> ids = smol.encode_chat([{"role": "user", "content": "Hi"}], add_generation_prompt=True)
            >>> smol.decode(ids[-11:])
            '\\n<|im_start|>user\\nHi<|im_end|>\\n<|im_start|>assistant\\n'
        """
        from pybpe._chat.conversation import Chat, EncodeOptions, PromptOptions

        options = PromptOptions(
            add_generation_prompt, tools, documents, chat_template, continue_final_message, variables
        )
        encoding = EncodeOptions(assistant_mask, max_length, truncation_side, offsets)
        return Chat(self, options).encode(messages, encoding)

    def encode_chat_batch(
        self,
        conversations: Iterable[Any],
        add_generation_prompt: bool = False,
        *,
        tools: Iterable[Any] | None = None,
        documents: Iterable[Any] | None = None,
        chat_template: str | None = None,
        continue_final_message: bool | str = False,
        assistant_mask: bool = False,
        max_length: int | None = None,
        truncation_side: _Side | None = None,
        offsets: bool = False,
        **variables: Any,
    ) -> TokenBatch:
        """Turns many conversations into a `TokenBatch`, which has a row for each.

        With `assistant_mask=True`, the batch's `padded` and `packed` also give `labels`.

        Args:
            conversations: Each is a list of messages, or a dataset's row: a dict with `messages`, and
                perhaps its own `tools`, `documents` and `chat_template_kwargs`.
            add_generation_prompt: As in `encode_chat`.
            tools: As in `encode_chat`.
            documents: As in `encode_chat`.
            chat_template: As in `encode_chat`.
            continue_final_message: As in `encode_chat`.
            assistant_mask: As in `encode_chat`.
            max_length: As in `encode_chat`.
            truncation_side: As in `encode_chat`.
            offsets: As in `encode_chat`.
            **variables: As in `encode_chat`.

        Raises:
            ArgumentError: As in `encode_chat`. The message names the conversation.
            UnsupportedError: As in `encode_chat`.

        Example:
            >>> talk = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
            >>> labels = smol.encode_chat_batch([talk], assistant_mask=True).padded()["labels"]
            >>> smol.decode(labels[0], unknown="skip")
            'Hello<|im_end|>'
        """
        from pybpe._chat.conversation import EncodeOptions, PromptOptions, encode_batch

        options = PromptOptions(
            add_generation_prompt, tools, documents, chat_template, continue_final_message, variables
        )
        encoding = EncodeOptions(assistant_mask, max_length, truncation_side, offsets)
        return encode_batch(self, conversations, options, encoding)

    def render_chat(
        self,
        messages: Iterable[Any],
        add_generation_prompt: bool = False,
        *,
        tools: Iterable[Any] | None = None,
        documents: Iterable[Any] | None = None,
        chat_template: str | None = None,
        continue_final_message: bool | str = False,
        **variables: Any,
    ) -> str:
        """Gives the text of the prompt that `encode_chat` encodes.

        The text no longer shows which control tokens a message wrote, so give a model `encode_chat`'s ids.

        Args:
            messages: As in `encode_chat`.
            add_generation_prompt: As in `encode_chat`.
            tools: As in `encode_chat`.
            documents: As in `encode_chat`.
            chat_template: As in `encode_chat`.
            continue_final_message: As in `encode_chat`.
            **variables: As in `encode_chat`.

        Raises:
            ArgumentError: As in `encode_chat`.

        Example:
            >>> smol.render_chat([{"role": "system", "content": "Be brief."}])
            '<|im_start|>system\\nBe brief.<|im_end|>\\n'
        """
        from pybpe._chat.conversation import Chat, PromptOptions

        options = PromptOptions(
            add_generation_prompt, tools, documents, chat_template, continue_final_message, variables
        )
        return Chat(self, options).render(messages).text
