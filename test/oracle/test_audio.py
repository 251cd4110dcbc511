"""WAV files and cepstra."""

import numpy as np
import pytest
import tensorflow as tf

from harness.compare import COMPOUNDED
from harness.draw import Const


@pytest.mark.draws(2)
def test_wav(draw, check):
    audio = draw.tensor(shape=[draw.size(), draw.integer(1, 3)], within=(-1.2, 1.2))
    wanted = [draw.choice([-1, draw.integer(1, most)]) for most in (4, 40)]

    def round_trip(audio):
        data = tf.audio.encode_wav(audio, 8000)
        return tf.io.decode_raw(data, tf.uint8), *tf.audio.decode_wav(data, *wanted)

    check.graph(round_trip, audio)


@pytest.mark.parametrize("length", [3, 20, 50])
@pytest.mark.draws(1 / 3)
def test_wav_cut_short(length, draw, check):
    data = tf.audio.encode_wav(draw.tensor(shape=[9, 1]), 8000).numpy()
    check.op("DecodeWav", invalid=True, contents=Const(np.array(data[:length], object)))


def test_mfcc(draw, check):
    channels = draw.integer(5, 40)
    check.op(
        "Mfcc",
        COMPOUNDED,
        spectrogram=draw.tensor(shape=[2, draw.size(), draw.choice([65, 257])], within=(0, 9)),
        sample_rate=np.array(draw.choice([8000, 16000, 44100]), np.int32),
        lower_frequency_limit=draw.choice([0.0, 20.0, 300.0]),
        upper_frequency_limit=draw.choice([3400.0, 4000.0]),
        filterbank_channel_count=channels,
        dct_coefficient_count=draw.integer(1, channels),
    )
