# pybpe_trainer and pybpe_merger. pybpe._training builds the friendly interface on them.


@cython.final
@cython.no_gc_clear
cdef class RawTrainer:
    """Counts words through `pipeline`, then adds the tokens that it learns to those of a `base`."""

    cdef pybpe_trainer *trainer
    cdef Tokenizer pipeline
    cdef readonly int threads
    cdef bint in_use
    # These four belong to the call that is running.
    cdef SignalWatch watch
    cdef object on_progress, token_filter
    cdef object failure  # what one of those two raised

    def __cinit__(self, Tokenizer pipeline not None, threads=None, uint64_t counting_bytes=0):
        cdef pybpe_trainer_options options
        cdef pybpe_error error
        memset(&options, 0, sizeof(options))
        options.struct_size = sizeof(options)
        threads = usable_cores() if threads is None else whole_number(threads, "threads", 1)
        options.threads = self.threads = min(threads, 256)
        options.interrupt = watch_signals(&self.watch, self.threads)
        options.progress = pybpe_progress(report_progress, <void *>self)
        options.counting_bytes = counting_bytes
        self.pipeline = pipeline
        check(pybpe_trainer_new(pipeline.compiled, &options, &self.trainer, &error), &error)

    def __dealloc__(self):
        pybpe_trainer_free(self.trainer)

    cdef int begin(self, on_progress=None, token_filter=None) except -1:
        cdef SignalWatch watch
        watch_signals(&watch, self.threads)
        with cython.critical_section(self):
            if self.in_use:
                raise ArgumentError("this trainer is busy with another call")
            self.in_use = True
        self.watch = watch
        self.on_progress, self.token_filter = on_progress, token_filter
        return 0

    cdef int end(self, pybpe_status status, const pybpe_error *error) except -1:
        failure = self.failure
        self.failure = self.on_progress = self.token_filter = None
        self.in_use = False
        if failure is not None:
            raise failure
        return check(status, error)

    cdef bint call_back(self, function, tuple arguments) noexcept:
        """What `function` answers. If it raises, C is interrupted and `end` raises in its place."""
        try:
            return not self.watch.raised and function(*arguments)
        except BaseException as failure:
            self.failure, self.watch.raised = failure, True
            return False

    def count(self, texts, cuts=(), repeats=None, on_progress=None):
        """`cuts` has (first text, number of texts, `Batch.cuts`) a batch; `repeats`, how often each came."""
        cdef size_t first, count
        cdef uint32_t ends
        cdef Texts read = read_texts(texts)
        cdef pybpe_error error
        cdef pybpe_status status
        cdef const uint64_t *times = NULL
        keep = []
        if repeats is not None:
            if <size_t>len(repeats) != read.count:
                raise ArgumentError(f"there are {read.count} texts but {len(repeats)} counts")
            times = <const uint64_t *>read_numbers(repeats, "Q", keep)
        for first, count, ends in cuts:
            if first < first + count <= read.count:
                read.items[first].cuts |= ends & PYBPE_CUT_BEFORE
                read.items[first + count - 1].cuts |= ends & PYBPE_CUT_AFTER
        cdef bint reports_late = must_leave_gil(self.threads)
        self.begin(None if reports_late else on_progress)
        with nogil:
            status = pybpe_trainer_count_repeated(self.trainer, read.items, times, read.count, &error)
        self.end(status, &error)
        if reports_late and on_progress is not None:
            on_progress(read.length, read.length)

    def count_words_of(self, RawTrainer other not None):
        """Counts each of the other's words as a text, as often as it came."""
        cdef pybpe_word_counts words
        cdef pybpe_error error
        cdef pybpe_status status
        cdef pybpe_text *texts
        cdef size_t index, start, end
        keep = []
        other.begin()
        try:
            with nogil:
                status = pybpe_trainer_words(other.trainer, &words, &error)
            check(status, &error)
            texts = <pybpe_text *>allocate_in(keep, words.word_count * sizeof(pybpe_text))
            for index in range(words.word_count):
                start, end = words.bounds[index], words.bounds[index + 1]
                texts[index] = pybpe_text(words.bytes + start, end - start, PYBPE_UTF8, 0)
            self.begin()
            with nogil:
                status = pybpe_trainer_count_repeated(
                    self.trainer, texts, words.counts, words.word_count, &error
                )
            self.end(status, &error)
        finally:
            other.end(PYBPE_OK, &error)

    @property
    def dropped(self):
        """The sum of the counts of the words that had no room."""
        return pybpe_trainer_dropped(self.trainer)

    def find_seam(self, text, size_t start):
        """As `Compiled.find_seam`, but never inside a word."""
        cdef pybpe_text plain
        _text = read_text(text, &plain)
        return pybpe_trainer_find_seam(self.trainer, &plain, min(start, plain.length))

    def words(self):
        """The distinct words end to end, their uint32 bounds and their uint64 counts, each as bytes."""
        cdef pybpe_word_counts words
        cdef pybpe_error error
        cdef pybpe_status status
        self.begin()
        with nogil:
            status = pybpe_trainer_words(self.trainer, &words, &error)
        try:
            if status == PYBPE_OK:
                return (words.bytes[:words.bounds[words.word_count]],
                        (<const char *>words.bounds)[:(words.word_count + 1) * sizeof(uint32_t)],
                        (<const char *>words.counts)[:words.word_count * sizeof(uint64_t)])
        finally:
            self.end(status, &error)

    def add_words(self, bytes spellings not None, bytes bounds not None, bytes counts not None,
                  uint64_t times=1):
        """Takes what `words` gave, as if it came so many `times`."""
        cdef pybpe_word_counts words = pybpe_word_counts(
            len(counts) // 8, spellings, <const uint32_t *><const char *>bounds,
            <const uint64_t *><const char *>counts
        )
        cdef pybpe_error error
        cdef pybpe_status status
        if 2 * len(bounds) != len(counts) + 8 or len(counts) % 8 or (
            words.bounds[words.word_count] != len(spellings)
        ):
            raise DataError("the word counts are damaged")
        keep = []
        if times != 1:
            words.counts = multiplied(words.counts, words.word_count, times, keep)
        self.begin()
        with nogil:
            status = pybpe_trainer_add_words(self.trainer, &words, &error)
        self.end(status, &error)

    def check(self, **options):
        """Raises what `train` would for these options, whatever the corpus."""
        cdef pybpe_train_options plain
        cdef pybpe_error error
        _held = read_train_options(self, &plain, options)
        check(pybpe_train_check(self.trainer, &plain, &error), &error)

    def train(self, on_progress=None, **options):
        """The keywords are those that `read_train_options` reads."""
        cdef pybpe_train_options plain
        cdef Compiled trained = Compiled.__new__(Compiled)
        cdef pybpe_error error
        cdef pybpe_status status
        _held = read_train_options(self, &plain, options)
        self.begin(on_progress, options.get("token_filter"))
        with nogil:
            status = pybpe_train(self.trainer, &plain, &trained.tokenizer, &error)
        self.end(status, &error)
        return trained


cdef const uint64_t *multiplied(const uint64_t *counts, size_t size, uint64_t times, list keep) except NULL:
    """A product that overflows becomes the highest count, which the trainer then refuses."""
    cdef uint64_t *products = <uint64_t *>allocate_in(keep, (size + 1) * sizeof(uint64_t))
    cdef uint64_t highest = <uint64_t>-1, limit = highest // max(times, 1)
    cdef size_t index
    for index in range(size):
        products[index] = counts[index] * times if counts[index] <= limit else highest
    return products


cdef void report_progress(void *user, uint64_t done, uint64_t total) noexcept nogil:
    if <void *>(<RawTrainer>user).on_progress != <void *>None:
        with gil:
            (<RawTrainer>user).call_back((<RawTrainer>user).on_progress, (done, total))


cdef int allows_token(void *user, pybpe_bytes token) noexcept with gil:
    cdef RawTrainer trainer = <RawTrainer>user
    return trainer.call_back(trainer.token_filter, (write_bytes(token),))


cdef list read_train_options(RawTrainer trainer, pybpe_train_options *plain, dict options):
    """Reads the fields of pybpe_train_options by name. Returns what must be held while they are in use."""
    keep = []
    memset(plain, 0, sizeof(pybpe_train_options))
    plain.struct_size = sizeof(pybpe_train_options)
    plain.vocab_size = whole_number(options.get("vocab_size"), "vocab_size", 1)
    plain.min_frequency = optional_number(options, "min_frequency", 0)
    plain.max_token_length = optional_number(options, "max_token_length", 1)
    plain.max_merges = optional_number(options, "max_merges", 1)
    plain.character_coverage = options.get("character_coverage") or 0
    plain.flags |= PYBPE_TIES_TO_LAST if options.get("ties_to_last") else 0
    plain.flags |= PYBPE_BY_LIKELIHOOD if options.get("by_likelihood") else 0
    plain.flags |= PYBPE_FIT_ALPHABET if options.get("fit_alphabet") else 0
    cdef Tokenizer base = <Tokenizer?>options["base"]
    plain.base = base.compiled
    keep.append(base)
    if options.get("token_filter") is not None:
        plain.filter = pybpe_token_filter(allows_token, <void *>trainer)
    cdef list texts = list(options.get("special_tokens", ()))
    cdef pybpe_bytes *specials = <pybpe_bytes *>allocate_in(keep, len(texts) * sizeof(pybpe_bytes))
    for index in range(len(texts)):
        specials[index] = read_bytes(texts[index], keep)
    plain.special_tokens, plain.special_token_count = specials, len(texts)
    read_languages(plain, options, keep)
    return keep


cdef int read_languages(pybpe_train_options *plain, dict options, list keep) except -1:
    """Each is (text, dev or None, ratio). Only the caller may hold those trainers: they are not locked."""
    cdef list given = list(options.get("languages", ()))
    cdef pybpe_language *languages = <pybpe_language *>allocate_in(keep, len(given) * sizeof(pybpe_language))
    cdef RawTrainer text, dev
    keep.append(given)
    for index, (text, dev, ratio) in enumerate(given):
        languages[index] = pybpe_language(text.trainer, NULL, ratio)
        if dev is not None:
            languages[index].dev = dev.trainer
    plain.languages, plain.language_count = languages, len(given)
    plain.global_merges = optional_number(options, "global_merges", 0)
    plain.window = optional_number(options, "window", 1)
    plain.window_alpha = options.get("window_alpha") or 0
    return 0


cdef Py_ssize_t optional_number(dict options, str name, Py_ssize_t least) except -1:
    return 0 if options.get(name) is None else whole_number(options[name], name, least)


@cython.final
@cython.no_gc_clear
cdef class RawMerger:
    """The merge loop of `RawTrainer.train`, with the same keywords, a step at a time."""

    cdef pybpe_merger *merger
    cdef RawTrainer trainer
    cdef object token_filter, held
    cdef bint broken

    def __cinit__(self, RawTrainer trainer not None, **options):
        cdef pybpe_train_options plain
        cdef pybpe_error error
        cdef pybpe_status status
        self.trainer, self.token_filter = trainer, options.get("token_filter")
        self.held = read_train_options(trainer, &plain, options)
        self.begin()
        with nogil:
            status = pybpe_merger_new(trainer.trainer, &plain, &self.merger, &error)
        self.end(status, &error)

    def __dealloc__(self):
        pybpe_merger_free(self.merger)

    cdef int begin(self) except -1:
        if self.broken:
            raise ArgumentError("this trace cannot go on, because one of its steps failed")
        return self.trainer.begin(None, self.token_filter)

    cdef int end(self, pybpe_status status, const pybpe_error *error) except -1:
        self.broken = status != PYBPE_OK or self.trainer.watch.raised
        return self.trainer.end(status, error)

    def step(self):
        """Merges once: (left, right, count, merged), or None when training is over."""
        cdef pybpe_pair pair
        cdef uint32_t merged
        cdef pybpe_error error
        self.begin()
        self.end(pybpe_merger_step(self.merger, &pair, &merged, &error), &error)
        return None if merged == PYBPE_NO_ID else (pair.left, pair.right, pair.count, merged)

    def top_pairs(self, n):
        """A list of (left, right, count), the best first."""
        cdef size_t count, capacity = min(<size_t>whole_number(n, "n", 0), PYBPE_MAX_MERGES)
        cdef pybpe_error error
        keep = []
        cdef pybpe_pair *pairs = <pybpe_pair *>allocate_in(keep, capacity * sizeof(pybpe_pair))
        self.begin()
        self.end(pybpe_merger_top_pairs(self.merger, pairs, capacity, &count, &error), &error)
        return [(pair.left, pair.right, pair.count) for pair in pairs[:count]]

    def split(self, size_t word, size_t capacity):
        """The ids of a word that has at most `capacity`, with None for a character that has no token."""
        cdef size_t count
        cdef pybpe_error error
        keep = []
        cdef uint32_t *ids = <uint32_t *>allocate_in(keep, capacity * sizeof(uint32_t))
        self.begin()
        self.trainer.end(pybpe_merger_split(self.merger, word, ids, capacity, &count, &error), &error)
        return [None if id == PYBPE_NO_ID else id for id in ids[:count]]

    def token(self, uint32_t id):
        return write_bytes(pybpe_merger_token(self.merger, id))

    def compiled(self):
        cdef Compiled trained = Compiled.__new__(Compiled)
        cdef pybpe_error error
        self.begin()
        self.end(pybpe_merger_tokenizer(self.merger, &trained.tokenizer, &error), &error)
        return trained
