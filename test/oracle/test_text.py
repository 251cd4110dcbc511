"""The ops of tensorflow-text. Its wheels do not load into `tensorflow-cpu`; see README.md."""

import io

import numpy as np
import pytest
import tensorflow as tf

from harness.strings import MALFORMED, UNICODE, array_of

text = pytest.importorskip("tensorflow_text")

VOCABULARY = [
    "[UNK]",
    "a",
    "b",
    "ab",
    "z",
    "7",
    ",",
    "語",
    "long",
    "é",
    "##a",
    "##b",
    "##ab",
    "##7",
    "##ß",
    "#",
    "e",
]
MORE = [each.encode() for each in ["##", "ﬁ", "\u00a0", "\u3000", "e\u0301", "$"]]


def texts(draw, pieces=UNICODE + MORE):
    return array_of(lambda: b"".join(draw.choice(pieces) for _ in range(draw.integer(0, 9))), [6])


def check_model(check, function, *feeds, state=()):
    def flattened(*tensors):
        return tf.nest.flatten(function(*tensors), expand_composites=True)

    check.saved_model(flattened, state, *feeds)


def test_normalizers(draw, check):
    form = draw.choice(["NFC", "nfd", "NFKC", "NFKD"])
    check_model(
        check,
        lambda x: [text.case_fold_utf8(x), text.normalize_utf8(x, form)],
        texts(draw, MALFORMED + MORE),
    )


def test_fast_bert_normalizer(draw, check):
    normalizer = text.FastBertNormalizer(lower_case_nfd_strip_accents=draw.chance())
    check_model(check, normalizer.normalize_with_offsets, texts(draw, MALFORMED + MORE))


def test_splitters(draw, check):
    spaces, kept = text.WhitespaceTokenizer(), draw.choice(["", ",", "\\s+"])

    def split(x):
        return spaces.tokenize_with_offsets(x), text.regex_split_with_offsets(x, "\\s+|,", kept)

    check_model(check, split, texts(draw))


def test_wordpiece(draw, check):
    ids = tf.range(len(VOCABULARY), dtype=tf.int64)
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(VOCABULARY, ids), -1)
    tokenizer = text.WordpieceTokenizer(
        table,
        max_bytes_per_word=draw.choice([6, 100]),
        max_chars_per_token=draw.choice([None, 1]),
        token_out_type=tf.string,
        unknown_token=draw.choice([None, "[UNK]"]),
        split_unknown_characters=draw.chance(),
    )
    words = texts(draw, [b"a", b"b", b"7", b"7", b"z", "ß".encode()])
    check_model(check, tokenizer.tokenize_with_offsets, words, state=[table])


@pytest.mark.draws(3)
def test_fast_wordpiece(draw, check):
    options = {"max_bytes_per_word": draw.choice([6, 100]), "no_pretokenization": draw.chance(0.3)}
    pieces = text.FastWordpieceTokenizer(VOCABULARY, token_out_type=tf.string, **options)
    ids = text.FastWordpieceTokenizer(VOCABULARY, support_detokenization=True, **options)

    def cut(x):
        return pieces.tokenize_with_offsets(x), ids.tokenize(x), ids.detokenize(ids.tokenize(x))

    check_model(check, cut, texts(draw))


def test_round_robin(draw, check):
    trimmer = text.RoundRobinTrimmer(draw.integer(0, 9))

    def trim(*lengths):
        segments = [tf.ragged.range(each) for each in lengths]
        return trimmer.trim(segments), trimmer.generate_mask(segments)

    check_model(check, trim, *(np.int32(draw.integers(4, 0, 6)) for _ in range(draw.integer(1, 3))))


def test_sentencepiece(draw, check):
    trainer, model = pytest.importorskip("sentencepiece").SentencePieceTrainer, io.BytesIO()
    lines = (line.decode() for _ in range(50) for line in texts(draw))
    trainer.train(
        sentence_iterator=lines,
        model_writer=model,
        vocab_size=40,
        hard_vocab_limit=False,
        minloglevel=2,
    )
    framing = {name: draw.chance() for name in ("add_bos", "add_eos", "reverse")}
    tokenizer = text.SentencepieceTokenizer(
        model.getvalue(), draw.choice([tf.int32, tf.string]), **framing
    )

    def use(x):
        pieces = tokenizer.id_to_string(tf.range(tokenizer.vocab_size()))
        tokens = tokenizer.tokenize(x)
        return (
            tokenizer.tokenize_with_offsets(x),
            tokenizer.detokenize(tokens),
            pieces,
            tokenizer.string_to_id(pieces),
        )

    check_model(check, use, texts(draw), state=[tokenizer])
