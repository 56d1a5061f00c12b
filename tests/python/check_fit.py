"""cvtrain.fit, against `cvtrain fit`. test_python.c runs this in an empty folder."""

import contextlib
import io
import json
import os
import signal
import subprocess
import threading
import time
import unittest
from pathlib import Path

import numpy as np

import cvtrain

SPEC = {
    "data": {"train": {"x": "x.npy"}, "batch_size": 4},
    "model": {"layers": [{"type": "linear", "out_features": 2}]},
    "loss": {"type": "mse", "target": 1},
    "optimizer": {"type": "sgd", "lr": 0.1, "momentum": 0.5},
    "trainer": {"max_epochs": 3, "limit_train_batches": 2},
}


def fit(**overrides):
    return cvtrain.fit("spec.yaml", quiet=True, **overrides)


def digest_of_command(*words):
    command = [os.environ["CVTRAIN"], "fit", "spec.yaml", "--json", "--quiet", *words]
    return json.loads(subprocess.check_output(command))["digest"]


def interrupt_once_saved(folder):
    while not Path(folder, "last.safetensors").exists():
        time.sleep(0.01)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


class Fit(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        np.save("x.npy", np.random.default_rng(0).normal(size=(16, 3)))
        Path("spec.yaml").write_text(json.dumps(SPEC))

    def test_a_dict_may_extend_a_spec(self):
        run = cvtrain.fit({"extends": "spec.yaml", "vars": {"rate": 0.2}, "optimizer": {"lr": "$rate"}}, quiet=True)

        self.assertEqual(run["digest"], digest_of_command("optimizer.lr=0.2"))

    def test_it_returns_the_figures_of_the_run(self):
        run = fit(out=Path("figures"), ranks=2)

        self.assertEqual(run["folder"], "figures")
        self.assertEqual((run["status"], run["epochs"], len(run["workers"])), ("completed", 3, 2))
        self.assertEqual(run["metrics"], json.loads(Path("figures/summary.json").read_text())["metrics"])

    def test_overrides_mean_what_they_do_in_a_command(self):
        cases = [
            ({"seed": np.int64(1)}, "seed=1"),
            ({"optimizer.lr": 1e-5}, "optimizer.lr=0.00001"),
            ({"optimizer.momentum": None}, "optimizer.momentum=null"),
            ({"data.shuffle": False}, "data.shuffle=false"),
            ({"data.transforms": ("2 * input", "input + 1")}, "data.transforms=[2 * input, input + 1]"),
            ({"trainer": {"max_epochs": 2}}, "trainer.max_epochs=2"),
            ({"optimizer": {"type": "adam"}}, "optimizer=adam"),
        ]
        unchanged = digest_of_command()

        for overrides, word in cases:
            with self.subTest(word):
                digest = fit(**overrides)["digest"]
                self.assertEqual(digest, digest_of_command(word))
                self.assertNotEqual(digest, unchanged)

    def test_text_stays_text(self):
        for name in ["null", "1e3", "a: b, #c 'd' \"e\" $(f) \\ \u2028 \U0001f4e1"]:
            with self.subTest(name):
                self.assertEqual(Path(fit(name=name)["folder"]).parent.name, name)

    def test_a_path_may_look_like_anything(self):
        Path("--a=b.yaml").write_text(json.dumps(SPEC))
        Path("#x, y.npy").write_bytes(Path("x.npy").read_bytes())

        run = cvtrain.fit("--a=b.yaml", out="--out", quiet=True, data={"train": {"x": Path("#x, y.npy")}})

        self.assertEqual((run["folder"], run["digest"]), ("--out", digest_of_command()))

    def test_a_dict_is_a_spec_whose_paths_start_at_the_current_folder(self):
        self.assertEqual(cvtrain.fit(SPEC, seed=2, quiet=True)["digest"], digest_of_command("seed=2"))

    def test_a_run_can_be_resumed(self):
        fit(out="cut", trainer={"max_epochs": 1})

        elsewhere = fit(resume_from="cut/last.safetensors")
        in_place = fit(out="cut", resume=True)

        self.assertEqual({elsewhere["digest"], in_place["digest"]}, {digest_of_command()})

    def test_a_failure_has_the_message_of_the_program(self):
        shown = io.StringIO()

        with contextlib.redirect_stderr(shown), self.assertRaisesRegex(cvtrain.Error, "did you mean 'seed'"):
            fit(sead=1)
        with contextlib.redirect_stderr(shown), self.assertRaisesRegex(cvtrain.Error, "not finite"):
            fit(optimizer={"lr": 1e30})

        self.assertIn("not finite", shown.getvalue())

    def test_an_interrupted_run_saves_before_the_exception_arrives(self):
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt_once_saved, args=["long"], daemon=True).start()

        with self.assertRaises(KeyboardInterrupt):
            fit(out="long", trainer={"max_epochs": 10**6})

        self.assertEqual(json.loads(Path("long/summary.json").read_text())["status"], "interrupted")


unittest.main()
