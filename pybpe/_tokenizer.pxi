# The Tokenizer class. Each method reads its arguments and hands over.


@cython.no_gc_clear
cdef class Tokenizer:
    """Turns text into ids and back. It is immutable, so threads may share it.

    Make one with `from_file`, `from_pretrained` or `train`, or from a `pybpe.spec.Spec`.
    `cache_bytes` bounds the word cache of each thread that encodes; the default is 64 MiB.
    """

    cdef pybpe_tokenizer *compiled
    cdef const pybpe_spec *plain
    cdef size_t cache_limit
    cdef SpareEncoder *spare_encoders
    cdef dict derived  # what has been worked out from the spec so far
    cdef object __weakref__

    def __cinit__(self, spec, cache_bytes=None):
        cdef Compiled compiled = spec if type(spec) is Compiled else compile_spec(spec)
        self.compiled, compiled.tokenizer = compiled.tokenizer, NULL
        self.plain = pybpe_tokenizer_spec(self.compiled)
        self.derived = {}
        limit_cache(self, cache_bytes)

    def __dealloc__(self):
        free_encoders(self)
        pybpe_tokenizer_free(self.compiled)

    def __repr__(self):
        model = ("BPE", "WordPiece", "Unigram", "word-level")[self.plain.model]
        name = f" {self.name!r}" if self.name else ""
        level = "byte-level " if self.plain.flags & PYBPE_BYTE_LEVEL else ""
        return f"<Tokenizer{name}: {level}{model}, {self.vocab_size:,} ids>"

    def __reduce__(self):
        return _restore_tokenizer, (self.to_bytes(), self.cache_bytes)

    def __copy__(self):
        return self

    def __deepcopy__(self, memo):
        return self

    def _derive(self, make):
        """`make(self)`, worked out once."""
        found = self.derived.get(make)
        return self.derived.setdefault(make, make(self)) if found is None else found

    # ---- Making, saving and editing

    @staticmethod
    def from_file(path, *, merges=None, split=None, special_tokens=None, cache_bytes=None, **options):
        """Loads a tokenizer.json, a model's folder, or a .tiktoken, .model, vocab.txt or .pybpe file.

        `merges` names the merges.txt of a vocab.json. `split` (a preset's name or a regex) and
        `special_tokens` complete a file that holds neither. Other options: `encoding`, `lowercase`,
        `bos` and `eos`.
        """
        options.update(given({"merges": merges, "split": split, "special_tokens": special_tokens}))
        return limit_cache(module("pybpe.formats").load(path, **options), cache_bytes)

    @staticmethod
    def from_pretrained(name, *, cache_bytes=None, **options):
        """Loads by Hugging Face hub id, or by a name such as "cl100k_base". It downloads only once."""
        return limit_cache(module("pybpe.formats.pretrained").load(name, **options), cache_bytes)

    @staticmethod
    def from_bytes(data, *, cache_bytes=None):
        """Loads the contents of a .pybpe file."""
        cdef pybpe_text file
        cdef pybpe_tokenizer *loaded = NULL
        cdef pybpe_error error
        cdef pybpe_status status
        if isinstance(data, str):
            raise ArgumentTypeError("from_bytes takes bytes, not str; for a path, use from_file")
        _held = read_byte_buffer(data, &file)
        with nogil:
            status = pybpe_load_bytes(file.data, file.length, NULL, &loaded, &error)
        check(status, &error)
        return limit_cache(adopt_tokenizer(loaded), cache_bytes)

    @staticmethod
    def train(texts=None, *, files=None, vocab_size, model="bpe", **options):
        """Learns a vocabulary from `texts` (a str, documents, or a {word: count} mapping) or `files`.

        `model` is "bpe", "char-bpe", "wordpiece", "unigram" or "char". `pybpe.training.train`
        describes the options, such as `split` and `special_tokens`.
        """
        training = module("pybpe.training")
        return training.train(texts, files=files, vocab_size=vocab_size, model=model, **options)

    def train_like(self, texts=None, **options):
        """Learns a new vocabulary for this tokenizer's pipeline and special tokens."""
        return module("pybpe.training").train_like(self, texts, **options)

    def save(self, path, format=None):
        """Writes the whole file or nothing. The suffix, or `format`, picks the format."""
        module("pybpe.formats").save(self, path, format=format)

    def to_bytes(self):
        """The contents of a .pybpe file."""
        cdef pybpe_error error
        cdef size_t size = 0
        cdef pybpe_status status = pybpe_save_bytes(self.compiled, NULL, 0, &size, &error)
        if status != PYBPE_BUFFER_TOO_SMALL:
            check(status, &error)
        data = PyBytes_FromStringAndSize(NULL, size)
        check(pybpe_save_bytes(self.compiled, PyBytes_AS_STRING(data), size, &size, &error), &error)
        return data

    def spec(self):
        """A copy of the plain description, which `Tokenizer(spec)` compiles."""
        return write_spec(self.plain)

    def with_tokens(self, *tokens, **options):
        """A new tokenizer with more tokens. See `pybpe.adapt.with_tokens`."""
        return module("pybpe.adapt").with_tokens(self, *tokens, **options)

    def extend(self, texts=None, *, new_tokens, **options):
        """A new tokenizer that has learned `new_tokens` more from `texts`. Old ids stay as they are."""
        return module("pybpe.adapt").extend(self, texts, new_tokens=new_tokens, **options)

    def prune(self, vocab_size, texts=None, keep=(), **options):
        """A new tokenizer with the `vocab_size` tokens that matter most, among them those in `keep`."""
        return module("pybpe.adapt").prune(self, vocab_size, texts=texts, keep=keep, **options)

    def source_ids(self, old):
        """For each id of this tokenizer, the ids of `old` that spell it."""
        return module("pybpe.adapt").source_ids(self, old)

    def as_tiktoken(self):
        """A stand-in for `tiktoken.Encoding`, with tiktoken's own defaults."""
        return self._derive(module("pybpe.tiktoken").Encoding.from_tokenizer)

    @property
    def cache_bytes(self):
        """The bound on each thread's word cache; None for the default."""
        return self.cache_limit or None

    @property
    def cpu_level(self):
        """The instruction set in use: "avx512", "avx2", "neon" or "portable"."""
        return pybpe_cpu_level(self.compiled).decode("ascii")

    # ---- Text to ids and back

    def encode(self, text, pair=None, *, bint add_special_tokens=True, allowed_special=(), bint offsets=False,
               bint word_ids=False, max_length=None, truncation="longest_first", truncation_side="right",
               double dropout=0.0, seed=None, threads=None):
        """The Tokens of a str or a byte buffer.

        A special token's spelling in `text` is plain text, unless `allowed_special` holds it or is
        "all". `add_special_tokens` applies the template, such as [CLS] ... [SEP]. `offsets` count
        characters in a str and bytes in a buffer. Nothing is cut unless `max_length` is given.
        `dropout` is the chance that BPE passes over a merge.
        """
        cdef Call call
        cdef pybpe_text first, second
        _allowed = start_call(&call, self, allowed_special, add_special_tokens)
        want_columns(&call, offsets, word_ids)
        _first = read_text(text, &first)
        set_text(&call, &first)
        if pair is not None:
            _second = read_text(pair, &second)
            call.pairs = &second
            call.length += second.length
        if max_length is not None:
            set_truncation(&call, max_length, truncation, truncation_side)
        if dropout:
            set_dropout(&call, dropout, seed)
        return take_tokens(&call, run_call(&call, self, threads))

    def encode_batch(self, texts, pairs=None, *, bint add_special_tokens=True, allowed_special=(),
                     bint offsets=False, bint word_ids=False, max_length=None, truncation="longest_first",
                     truncation_side="right", stride=0, bint overflow=False, double dropout=0.0, seed=None,
                     threads=None, cuts=None, score=None):
        """The TokenBatch of many texts, or of an Arrow string array, with the options of `encode`.

        With `overflow` or a `stride`, what `max_length` cuts off makes further rows, each of which
        repeats `stride` tokens. `threads` defaults to the cores that the process may use. For parts
        of documents that were cut at seams, `cuts` holds each part's CUT_BEFORE | CUT_AFTER, and
        `score` takes a running score from call to call.
        """
        cdef Call call
        _allowed = start_call(&call, self, allowed_special, add_special_tokens)
        want_columns(&call, offsets, word_ids)
        if max_length is not None:
            set_truncation(&call, max_length, truncation, truncation_side)
        if overflow or stride:
            if max_length is None:
                raise ArgumentError("overflow and stride need max_length")
            call.options.flags |= PYBPE_KEEP_OVERFLOW
            call.options.stride = whole_number(stride, "stride", 0)
        if dropout:
            set_dropout(&call, dropout, seed)
        _texts = set_texts(&call, texts, pairs, cuts)
        _score = None if score is None else set_score(&call, score)
        cdef uint32_t pad_id = padding_id(self)
        return take_rows(&call, run_call(&call, self, threads), pad_id)

    def encode_words(self, words, *, bint add_special_tokens=True, allowed_special=(), bint offsets=False,
                     max_length=None, truncation_side="right"):
        """The Tokens of a text that is already split. `word_ids` index `words`; offsets are within a word."""
        cdef Call call
        _allowed = start_call(&call, self, allowed_special, add_special_tokens)
        want_columns(&call, offsets, True)
        if max_length is not None:
            set_truncation(&call, max_length, TRUNCATIONS[0], truncation_side)
        cdef Texts texts = read_texts(words, "words", offsets)
        call.texts, call.count, call.length, call.is_words = texts.items, texts.count, texts.length, True
        return take_tokens(&call, run_call(&call, self, None))

    def encode_parts(self, parts, *, add_special_tokens=True, offsets=False):
        """The Tokens of the joined parts. Control tokens come only from those marked `Trusted`."""
        return module("pybpe.prompts").encode_parts(self, parts, add_special_tokens, offsets)

    def encode_chat(self, messages, add_generation_prompt=False, **options):
        """The Tokens of a conversation in the model's chat template. No message can forge a marker.

        Options are `tools`, `documents`, `chat_template`, `continue_final_message`, and variables
        for the template.
        """
        return module("pybpe.chat").encode_chat(self, messages, add_generation_prompt, **options)

    def count(self, text, *, bint add_special_tokens=True, allowed_special=(), threads=None):
        """`len(encode(text))`, with no output built."""
        cdef Call call
        cdef pybpe_text plain
        _allowed = start_call(&call, self, allowed_special, add_special_tokens)
        call.options.flags |= PYBPE_COUNT_ONLY
        _text = read_text(text, &plain)
        set_text(&call, &plain)
        cdef pybpe_batch *batch = run_call(&call, self, threads)
        cdef uint64_t count = batch.bounds[1]
        return_batch(batch)
        return count

    def count_batch(self, texts, pairs=None, *, bint add_special_tokens=True, allowed_special=(),
                    threads=None, cuts=None, score=None):
        """A list of each text's `count`."""
        cdef Call call
        cdef size_t row
        _allowed = start_call(&call, self, allowed_special, add_special_tokens)
        call.options.flags |= PYBPE_COUNT_ONLY
        _texts = set_texts(&call, texts, pairs, cuts)
        _score = None if score is None else set_score(&call, score)
        cdef pybpe_batch *batch = run_call(&call, self, threads)
        try:
            return [batch.bounds[row + 1] - batch.bounds[row] for row in range(batch.row_count)]
        finally:
            return_batch(batch)

    def truncate(self, text, n, *, side="right", add_special_tokens=True, allowed_special=()):
        """A start of `text` (with side="left", an end) that has at most `n` tokens."""
        return module("pybpe.budget").truncate(self, text, n, side, add_special_tokens, allowed_special)

    def chunk(self, text, n, overlap=0, *, add_special_tokens=True, allowed_special=()):
        """A list of Chunks that cover `text`, each of at most `n` tokens and repeating up to `overlap`."""
        return module("pybpe.budget").chunk(self, text, n, overlap, add_special_tokens, allowed_special)

    @property
    def carries_score(self):
        """Whether ids can depend on the score of all the text before them, as in SentencePiece's Unigram."""
        return pybpe_carries_score(self.compiled)

    def find_seam(self, text, start=0, *, bint scored=False):
        """The first place from `start` on where `text` can be cut without changing its ids, or its length.

        With `scored`, the parts must be encoded in order, one a call, all with the same `score`.
        """
        cdef pybpe_text plain
        _text = read_text(text, &plain)
        cdef size_t position = min(<size_t>whole_number(start, "start", 0), plain.length)
        if scored:
            return pybpe_find_scored_seam(self.compiled, &plain, position)
        return pybpe_find_seam(self.compiled, &plain, position)

    def trace(self, text, *, at=None, allowed_special=()):
        """A list of WordStates: each word's first symbols and then, for BPE, the word after each merge.

        With `at`, only those of the word that covers that position in the text.
        """
        cdef Call call
        cdef pybpe_text plain
        _allowed = start_call(&call, self, allowed_special, False)
        _text = read_text(text, &plain)
        set_text(&call, &plain)
        return trace_text(&call, self, at)

    def decode(self, ids, *, bint skip_special_tokens=False, str errors not None="replace", unknown="raise"):
        """The text of Tokens, a list or an integer array.

        `errors` treats bytes that are not UTF-8, as in `bytes.decode`. An id that is not in the
        vocabulary raises UnknownIdError, unless `unknown` is "skip".
        """
        return decode_row(self, ids, decode_flags(skip_special_tokens, unknown), errors)

    def decode_bytes(self, ids, *, bint skip_special_tokens=False, unknown="raise"):
        """As `decode`, but the exact bytes."""
        return decode_row(self, ids, decode_flags(skip_special_tokens, unknown), None)

    def decode_batch(self, rows, *, bint skip_special_tokens=False, str errors not None="replace",
                     unknown="raise"):
        """A list of the texts of a TokenBatch, a list of rows or a 2-dimensional array."""
        return decode_rows(self, rows, decode_flags(skip_special_tokens, unknown), errors)

    def decode_stream(self, prompt=(), *, skip_special_tokens=False, unknown="raise"):
        """A DecodeStream that goes on from the ids in `prompt`, whose own text it leaves out."""
        return DecodeStream(self, prompt, skip_special_tokens=skip_special_tokens, unknown=unknown)

    # ---- Look-ups

    @property
    def vocab_size(self):
        """One more than the highest id, added tokens included."""
        return self.plain.token_count

    @property
    def special_tokens(self):
        """A dict from each special token's spelling to its id."""
        added = write_added(self.plain)
        return {token.text: token.id for token in added if token.flags & PYBPE_ADDED_SPECIAL}

    @property
    def added_tokens(self):
        """A dict from spelling to id of all tokens that are found before the model runs, special or not."""
        return dict(added_ids(self))

    @property
    def merges(self):
        """The (left, right) byte strings of BPE's merges, earliest first."""
        return list(self._derive(module("pybpe.vocabulary").list_merges))

    @property
    def bos_id(self):
        """The id that begins a text, or None."""
        return id_with_role(self, PYBPE_TOKEN_BOS)

    @property
    def eos_id(self):
        """The id that ends a text, or None."""
        return id_with_role(self, PYBPE_TOKEN_EOS)

    @property
    def pad_id(self):
        """The id that pads a row, or None."""
        return id_with_role(self, PYBPE_TOKEN_PAD)

    @property
    def unk_id(self):
        """The id of text that has no token, or None."""
        return id_with_role(self, PYBPE_TOKEN_UNKNOWN)

    @property
    def name(self):
        """The name that the tokenizer was published under, or None."""
        return metadata_of(self).get("name")

    @property
    def chat_template(self):
        """The model's Jinja chat template, a dict of several by name, or None."""
        return module("copy").deepcopy(metadata_of(self).get("chat_template"))

    def token_to_id(self, token):
        """The id of a token, or None. A str is spelled as by `id_to_token`, or plainly; bytes are raw."""
        if isinstance(token, bytes):
            return find_token(self, bytes(token))
        if not isinstance(token, str):
            raise ArgumentTypeError(f"a token must be str or bytes, not {type(token).__name__}")
        id = added_ids(self).get(token)
        if id is None:
            for spelling in spelling_rules(self).readings(token):
                id = find_token(self, spelling)
                if id is not None:
                    break
        return id

    def id_to_token(self, id):
        """A token as vocabulary files spell it, such as "Ġworld" or "##ing"; None for an unknown id."""
        cdef uint32_t number = known_id(self, id)
        if number == PYBPE_NO_ID:
            return None
        return spelling_rules(self).show(number, spelling_of(self.plain, number))

    def token_bytes(self, id):
        """What a token decodes to in the middle of a text."""
        cdef pybpe_bytes piece = pybpe_token_bytes(self.compiled, known_id(self, id))
        if piece.data == NULL:
            raise UnknownIdError(f"id {id} is not in the vocabulary")
        return write_bytes(piece)

    def tokenize(self, text, *, add_special_tokens=False, **options):
        """The spellings of a text's tokens, with the options of `encode`."""
        ids = self.encode(text, add_special_tokens=add_special_tokens, **options)
        return [self.id_to_token(id) for id in ids]

    def segment(self, text, *, separator="@@", dropout=0.0, seed=None):
        """The text with its words cut into tokens, as subword-nmt's apply-bpe prints it: "low@@ er"."""
        return module("pybpe.segmenting").segment(self, text, separator, dropout, seed)

    def tokens_with_prefix(self, prefix):
        """The ids, ascending, whose `token_bytes` start with `prefix`. Special tokens are left out."""
        return self._derive(module("pybpe.vocabulary").PrefixIndex).starting_with(prefix)
