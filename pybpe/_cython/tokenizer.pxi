# The calls of a tokenizer for which a Python frame would cost too much. pybpe.Tokenizer inherits them.


@cython.no_gc_clear
cdef class Tokenizer:
    """Encodes and decodes with a Compiled, and keeps the word cache."""

    cdef readonly Compiled _compiled
    cdef pybpe_tokenizer *compiled  # the same, without the indirection
    cdef const pybpe_spec *plain
    cdef size_t cache_limit
    cdef pybpe_encoder *cache_owner  # never encodes; the encoders that do share its cache
    cdef SpareEncoder *spare_encoders
    cdef dict added_ids
    cdef object __weakref__

    def __cinit__(self, Compiled compiled not None, cache_bytes=None):
        self._compiled, self.compiled, self.plain = compiled, compiled.tokenizer, compiled.spec()
        if self.compiled == NULL:
            raise ArgumentError("this Compiled holds no tokenizer")
        if cache_bytes is not None:
            self.cache_limit = whole_number(cache_bytes, "cache_bytes", 1)
        cdef pybpe_error error
        cdef pybpe_encoder_options options = pybpe_encoder_options(sizeof(options), self.cache_limit, NULL)
        check(pybpe_encoder_new(self.compiled, &options, &self.cache_owner, &error), &error)

    def __dealloc__(self):
        free_encoders(self)
        pybpe_encoder_free(self.cache_owner)

    def _draw(self, tokens):
        """HTML for the tokens in a notebook. The public class knows how."""
        return None

    # ---- Text to ids

    def encode(self, text, pair=None, *, bint add_special_tokens=True, allowed_special=(), bint offsets=False,
               bint word_ids=False, max_length=None, truncation="longest_first", truncation_side=None,
               double dropout=0.0, seed=None, alpha=None, nbest_size=None, threads=None):
        """Turns a text into `Tokens`.

        Args:
            text: A `str` or a byte buffer. A lone surrogate counts as U+FFFD.
            pair: A second text, for models that compare two.
            add_special_tokens: Lets the post-processor add its special tokens, as in `[CLS] ... [SEP]`.
            allowed_special: The special tokens that may be matched in the text, or `"all"`. The others are
                encoded as plain text.
            offsets: Adds each token's start and end, in characters for a `str` and in bytes for a buffer.
            word_ids: Adds the number of each token's word.
            max_length: The most tokens to give, special tokens included. Nothing is cut without it.
            truncation: Which text of a pair is cut: `"longest_first"`, `"only_first"` or `"only_second"`.
            truncation_side: `"right"` keeps the start of a text, and `"left"` its end. By default, the
                tokenizer's `truncation_side`.
            dropout: The probability that BPE skips a merge.
            seed: Makes `dropout` and `alpha` repeatable. Without either, nothing is sampled, and every
                seed gives the same ids.
            alpha: Makes Unigram sample a segmentation, in proportion to its probability raised to the
                power `alpha`. With 0, all are equally likely.
            nbest_size: Makes `alpha` sample only from this many of the best segmentations.
            threads: How many threads share a long text. The result never depends on it.

        Raises:
            ArgumentTypeError: A text is neither a `str` nor bytes.
            ArgumentError: An option is out of range, or `max_length` is too small for the special tokens.
            LimitError: The text has over 2**30 characters in a row that cannot be split.

        Example:
            >>> gpt2.encode("Hello, world!")
            Tokens([15496, 11, 995, 0])
            >>> gpt2.encode("Hello, world!", offsets=True).offsets
            Array([(0, 5), (5, 6), (6, 12), (12, 13)])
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
        set_truncation(&call, max_length, truncation, truncation_side)
        if dropout:
            set_dropout(&call, dropout, seed)
        if alpha is not None or nbest_size is not None:
            set_sampling(&call, alpha, nbest_size, seed)
        return take_tokens(&call, run_call(&call, self, threads))

    def encode_batch(self, texts, pairs=None, *, bint add_special_tokens=True, allowed_special=(),
                     bint offsets=False, bint word_ids=False, max_length=None, truncation="longest_first",
                     truncation_side=None, stride=0, bint overflow=False, double dropout=0.0, seed=None,
                     alpha=None, nbest_size=None, threads=None):
        """Turns many texts into a `TokenBatch`, on all cores.

        Args:
            texts: Any iterable of texts, or an Arrow array of strings.
            pairs: A second text for each of `texts`.
            add_special_tokens: As in `encode`.
            allowed_special: As in `encode`.
            offsets: As in `encode`.
            word_ids: As in `encode`.
            max_length: As in `encode`, for each row.
            truncation: As in `encode`.
            truncation_side: As in `encode`.
            stride: How many tokens each overflow row repeats from the row before. It implies `overflow`.
            overflow: Turns what `max_length` cuts off into further rows.
            dropout: As in `encode`.
            seed: As in `encode`.
            alpha: As in `encode`.
            nbest_size: As in `encode`.
            threads: By default, `PYBPE_THREADS` or the cores that the process may use. The result never
                depends on it.

        Raises:
            ArgumentTypeError: `texts` is one text, or holds something that is not text.
            ArgumentError: As in `encode`; also if `pairs` has another length than `texts`.

        Example:
            >>> gpt2.encode_batch(["One text.", "And another."]).tolist()
            [[3198, 2420, 13], [1870, 1194, 13]]
        """
        cdef Call call
        _allowed = start_call(&call, self, allowed_special, add_special_tokens)
        want_columns(&call, offsets, word_ids)
        set_truncation(&call, max_length, truncation, truncation_side)
        set_overflow(&call, overflow, stride)
        if dropout:
            set_dropout(&call, dropout, seed)
        if alpha is not None or nbest_size is not None:
            set_sampling(&call, alpha, nbest_size, seed)
        _texts = set_texts(&call, texts, pairs)
        return take_rows(&call, run_call(&call, self, threads))

    def encode_words(self, words, *, bint add_special_tokens=True, allowed_special=(), bint offsets=False,
                     max_length=None, truncation_side=None):
        """Encodes a text that is already split into words. The result's `word_ids` index `words`.

        Each word is encoded as the start of a word. Where a space marks that, as with GPT-2, RoBERTa and
        Gemma, a word that lacks one gets one, as with transformers' `add_prefix_space=True`.

        Args:
            words: The words, in order.
            add_special_tokens: As in `encode`.
            allowed_special: As in `encode`.
            offsets: Adds each token's start and end within its word.
            max_length: As in `encode`.
            truncation_side: As in `encode`.

        Raises:
            ArgumentTypeError: `words` is one text, or holds something that is not text.

        Example:
            >>> bert.encode_words(["Ada", "Lovelace"]).word_ids
            Array([-1, 0, 1, 1, -1])
        """
        cdef Call call
        _allowed = start_call(&call, self, allowed_special, add_special_tokens)
        want_columns(&call, offsets, True)
        set_truncation(&call, max_length, LONGEST_FIRST, truncation_side)
        return encode_word_list(&call, self, words, "words", words_need_a_space(self)).ids

    def encode_words_batch(self, texts, *, bint add_special_tokens=True, allowed_special=(),
                           bint offsets=False, max_length=None, truncation_side=None, stride=0,
                           bint overflow=False):
        """Turns many lists of words into a `TokenBatch`, as `encode_words` does one.

        Args:
            texts: A list of words for each text.
            add_special_tokens: As in `encode`.
            allowed_special: As in `encode`.
            offsets: As in `encode_words`.
            max_length: As in `encode`, for each row.
            truncation_side: As in `encode`.
            stride: As in `encode_batch`.
            overflow: As in `encode_batch`. Word ids index the whole text's words in each of its rows.

        Raises:
            ArgumentTypeError: A text is not a list of words.
            ArgumentError: As in `encode_batch`.

        Example:
            >>> batch = gpt2.encode_words_batch([["a", "b", "c"], ["d"]], max_length=2, stride=1)
            >>> [row.word_ids.tolist() for row in batch], batch.sources
            ([[0, 1], [1, 2], [0]], Array([0, 0, 1]))
        """
        cdef Call call
        _allowed = start_call(&call, self, allowed_special, add_special_tokens)
        want_columns(&call, offsets, True)
        set_truncation(&call, max_length, LONGEST_FIRST, truncation_side)
        set_overflow(&call, overflow, stride)
        return encode_word_lists(&call, self, texts)

    def count(self, text, *, bint add_special_tokens=True, allowed_special=(), threads=None):
        """Gives `len(encode(text))` without building the ids.

        Args:
            text: As in `encode`.
            add_special_tokens: As in `encode`.
            allowed_special: As in `encode`.
            threads: As in `encode`.

        Raises:
            ArgumentTypeError: The text is neither a `str` nor bytes.

        Example:
            >>> gpt2.count("Hello, world!")
            4
        """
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
                    threads=None):
        """Gives a list with each text's `count`.

        Args:
            texts: As in `encode_batch`.
            pairs: As in `encode_batch`.
            add_special_tokens: As in `encode`.
            allowed_special: As in `encode`.
            threads: As in `encode_batch`.

        Raises:
            ArgumentTypeError: `texts` is one text, or holds something that is not text.

        Example:
            >>> gpt2.count_batch(["Hello", "Hello, world!"])
            [1, 4]
        """
        cdef Call call
        _allowed = start_call(&call, self, allowed_special, add_special_tokens)
        call.options.flags |= PYBPE_COUNT_ONLY
        _texts = set_texts(&call, texts, pairs)
        return take_counts(run_call(&call, self, threads))

    # ---- Ids to text

    def decode(self, ids, *, bint skip_special_tokens=False, str errors not None="replace", unknown="raise"):
        """Turns ids back into text.

        Args:
            ids: `Tokens`, a list, an integer array of any width, or one id.
            skip_special_tokens: Leaves the special tokens out.
            errors: How to handle bytes that are not UTF-8, as in `bytes.decode`.
            unknown: `"skip"` drops the ids that are not in the vocabulary, such as -100.

        Raises:
            UnknownIdError: An id is not in the vocabulary, and `unknown` is `"raise"`.
            ArgumentTypeError: An id is not an integer.

        Example:
            >>> gpt2.decode([15496, 11, 995, 0])
            'Hello, world!'
        """
        return decode_row(self, ids, decode_flags(skip_special_tokens, unknown), errors)

    def decode_bytes(self, ids, *, bint skip_special_tokens=False, unknown="raise"):
        """Turns ids back into their exact bytes, which need not be UTF-8.

        Args:
            ids: As in `decode`.
            skip_special_tokens: As in `decode`.
            unknown: As in `decode`.

        Raises:
            UnknownIdError: As in `decode`.

        Example:
            >>> gpt2.decode_bytes(gpt2.encode("\\N{SUN WITH FACE}")[:1])
            b'\\xf0\\x9f'
        """
        return decode_row(self, ids, decode_flags(skip_special_tokens, unknown), None)

    def decode_batch(self, rows, *, bint skip_special_tokens=False, str errors not None="replace",
                     unknown="raise"):
        """Gives a list with the text of each row.

        Args:
            rows: A `TokenBatch`, a list of rows, or a 2-dimensional array.
            skip_special_tokens: As in `decode`.
            errors: As in `decode`.
            unknown: As in `decode`.

        Raises:
            UnknownIdError: As in `decode`. The message names the row.

        Example:
            >>> gpt2.decode_batch([[3198, 2420], [1870, 1194]])
            ['One text', 'And another']
        """
        return decode_rows(self, rows, decode_flags(skip_special_tokens, unknown), errors)

    def token_bytes(self, id):
        """Gives the bytes that a token decodes to in the middle of a text.

        Args:
            id: The token's id.

        Raises:
            UnknownIdError: The id is not in the vocabulary.

        Example:
            >>> gpt2.token_bytes(995)
            b' world'
        """
        cdef uint32_t number = known_id(self.plain, id)
        if number == PYBPE_NO_ID:
            raise UnknownIdError(f"id {id} is not in the vocabulary")
        cdef pybpe_bytes piece = pybpe_token_bytes(self.compiled, number)
        if piece.data == NULL:
            raise OutOfMemoryError("cannot allocate the table of decoded tokens")
        return write_bytes(piece)

    # ---- The rest of the C interface

    def to_bytes(self):
        """Gives the contents of a `.pybpe` file. The same tokenizer always gives the same bytes.

        Example:
            >>> Tokenizer.from_bytes(gpt2.to_bytes()).encode("Hello")
            Tokens([15496])
        """
        cdef pybpe_error error
        cdef size_t size = 0
        cdef pybpe_status status = pybpe_save_bytes(self.compiled, NULL, 0, &size, &error)
        if status != PYBPE_BUFFER_TOO_SMALL:
            check(status, &error)
        data = PyBytes_FromStringAndSize(NULL, size)
        check(pybpe_save_bytes(self.compiled, PyBytes_AS_STRING(data), size, &size, &error), &error)
        return data

    def clear_cache(self):
        """Gives back the memory of the word cache, and of the buffers that are kept between calls.

        Ids never depend on the cache, and other threads may go on encoding meanwhile.

        Example:
            >>> gpt2.clear_cache()
            >>> gpt2.encode("Hello")
            Tokens([15496])
        """
        free_encoders(self)
        free_batches()
        pybpe_clear_cache(self.cache_owner)

    @property
    def vocab_size(self):
        """One more than the highest id, added tokens included."""
        return self.plain.token_count

    @property
    def added_tokens(self):
        """A dict from text to id of all tokens that are matched before the model runs, special or not."""
        return dict(added_ids(self))

    @property
    def cache_bytes(self):
        """The bound on the word cache, which all threads share, or `None` for the default."""
        return self.cache_limit or None

    @property
    def cpu_level(self):
        """The instruction set in use: `"avx512"`, `"avx2"`, `"neon"` or `"portable"`."""
        return pybpe_cpu_level(self.compiled).decode("ascii")
