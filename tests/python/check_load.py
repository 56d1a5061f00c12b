"""cvtrain.load, against `cvtrain predict`. test_python.c runs this in an empty folder."""

import os
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import cvtrain

random = np.random.default_rng(0)
SIGNALS = (random.normal(size=(12, 6)) + 1j * random.normal(size=(12, 6))).astype(np.complex64)
COUNTS = random.integers(-9, 9, size=(12, 6)).astype(np.float32)
LINEAR = {"type": "linear", "out_features": 3}


def train(name, data, layers, loss=None):
    spec = {"data": data, "model": {"layers": layers}, "loss": loss or {"type": "mse", "target": 1}}
    cvtrain.fit(spec, out=name, quiet=True)
    return f"{name}/last.safetensors"


def predict(checkpoint, *arguments):
    subprocess.run(
        [os.environ["CVTRAIN"], "predict", checkpoint, *arguments, "--output", "y.npy", "--quiet"], check=True
    )
    output = np.load("y.npy")
    os.remove("y.npy")
    return output


def assert_same(got, want):
    np.testing.assert_array_equal(got, want, strict=True)


class Load(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        np.save("signals.npy", SIGNALS)
        np.save("counts.npy", COUNTS)
        cls.complex = train("complex", {"train": {"x": "signals.npy"}}, [LINEAR])
        cls.real = train("real", {"train": {"x": "counts.npy"}}, [LINEAR])
        inputs = {"signal": "signals.npy", "gain": "counts.npy"}
        cls.pair = train("pair", {"train": {"x": {"inputs": inputs}}}, ["signal + 2 * gain", LINEAR])

    def test_complex_arrays_of_any_layout_give_the_bits_of_predict(self):
        want = predict(self.complex, "--input", "signals.npy")
        model = cvtrain.load(self.complex, threads=2)

        layouts = {
            "as it is": SIGNALS,
            "complex128": SIGNALS.astype(np.complex128),
            "by columns": np.asfortranarray(SIGNALS),
            "strided": np.repeat(SIGNALS, 2, axis=1)[:, ::2],
            "big-endian": SIGNALS.astype(">c8"),
            "unaligned": np.frombuffer(b"\0" + SIGNALS.tobytes(), np.complex64, offset=1).reshape(SIGNALS.shape),
            "a list": SIGNALS.tolist(),
        }
        for name, array in layouts.items():
            with self.subTest(name):
                assert_same(model(array), want)

    def test_real_arrays_of_any_type_give_the_bits_of_predict(self):
        want = predict(self.real, "--input", "counts.npy")
        model = cvtrain.load(self.real)

        for dtype in (np.float16, np.float32, np.float64, np.int8, np.int64):
            with self.subTest(dtype.__name__):
                assert_same(model(COUNTS.astype(dtype)), want)

    def test_inputs_go_by_position_or_by_name(self):
        want = predict(self.pair, "--input", "signals.npy", "gain=counts.npy")
        model = cvtrain.load(self.pair)

        self.assertEqual(model.inputs, ("signal", "gain"))
        assert_same(model(SIGNALS, COUNTS), want)
        assert_same(model(SIGNALS, gain=COUNTS), want)
        assert_same(model(gain=COUNTS, signal=SIGNALS), want)

    def test_missing_repeated_and_unknown_inputs_are_refused_with_the_names(self):
        model = cvtrain.load(self.pair)

        for count, names in [(1, []), (3, []), (1, ["signal"]), (2, ["gain"]), (1, ["gain", "mask"])]:
            with self.subTest(count=count, names=names), self.assertRaisesRegex(TypeError, "takes signal, gain"):
                model(*[COUNTS] * count, **dict.fromkeys(names, COUNTS))

    def test_a_generator_takes_a_number_of_samples(self):
        checkpoint = train("generator", {"train": {"x": "counts.npy"}}, ["randn([4], dtype=real)", LINEAR])

        assert_same(cvtrain.load(checkpoint)(5), predict(checkpoint, "--samples", "5"))

    def test_classes_have_their_names(self):
        with open("pets.csv", "w") as table:
            table.write("size,kind\n1,cat\n5,dog\n2,cat\n")
        data = {"train": {"files": "pets.csv", "x": ["size"], "y": "kind"}}

        checkpoint = train("pets", data, [{"type": "linear", "out_features": 2}], "cross_entropy")

        self.assertEqual(cvtrain.load(checkpoint).classes, ("cat", "dog"))

    def test_an_output_outlives_the_next_call_and_the_model(self):
        with cvtrain.load(self.real) as model:
            output = model(COUNTS)
            want = output.copy()
            model(-COUNTS)

        assert_same(output, want)
        with self.assertRaisesRegex(cvtrain.Error, "closed"):
            model(COUNTS)
        model.close()

    def test_an_empty_batch_gives_an_empty_output(self):
        self.assertEqual(cvtrain.load(self.real)(COUNTS[:0]).shape, (0, 3))

    def test_a_failure_has_the_message_of_the_library_and_leaves_the_model_good(self):
        with self.assertRaisesRegex(cvtrain.Error, "absent.safetensors"):
            cvtrain.load("absent.safetensors")

        model = cvtrain.load(self.real)
        want = model(COUNTS)
        with self.assertRaisesRegex(cvtrain.Error, "a NaN or an infinity"):
            model(np.full_like(COUNTS, np.inf))
        with self.assertRaisesRegex(cvtrain.Error, r"\b5\b"):
            model(COUNTS[:, :5])
        with self.assertRaisesRegex(cvtrain.Error, "not 18"):
            model(np.zeros([1] * 18))
        with self.assertRaisesRegex(TypeError, "takes numbers"):
            model(COUNTS.astype(str))

        assert_same(model(COUNTS), want)

    def test_threads_may_share_a_model(self):
        model = cvtrain.load(self.complex, threads=1)
        batches = [np.tile(SIGNALS * size, (size, 1)) for size in range(1, 200)]
        want = [model(batch) for batch in batches]

        with ThreadPoolExecutor(4) as pool:
            got = list(pool.map(model, batches))

        assert_same(np.concatenate(got), np.concatenate(want))

    def test_a_fork_is_told_to_load_its_own_model(self):
        model = cvtrain.load(self.real, threads=2)

        if os.fork() == 0:
            try:
                model(COUNTS)
            except cvtrain.Error:
                model.close()
                os._exit(0)
            finally:
                os._exit(1)

        self.assertEqual(os.wait()[1], 0)


unittest.main()
