"""Checks specs against `cvtrain schema`, as an editor would: check_schema.py SCHEMA SPEC ..."""

import json
import re
import sys
from pathlib import Path

import jsonschema
import yaml

# Editors follow YAML 1.2, in which 3e-4 is a number.
yaml.SafeLoader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^[0-9.]+e-?[0-9]+$"), list("0123456789"))

schema = json.loads(Path(sys.argv[1]).read_text())
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)
for path in sys.argv[2:]:
    spec = yaml.safe_load(Path(path).read_text())
    validator.validate(spec)
    for key in ("t_max", "T_max"):
        validator.validate(spec | {"lr_scheduler": {"type": "cosine", key: 10}})
    for mistake in (
        {"trainer": {"max_epoch": 3}},
        {"trainer": {"device": "tpu"}},
        {"model": {"layers": [{"type": "conv2d", "out_channels": 1, "kernal_size": 3}]}},
        {"model": {"layers": [{"type": "linear", "out_features": "many"}]}},
    ):
        assert not validator.is_valid(spec | mistake), mistake

    # The sections of a spec that extends another may be parts, so only a whole one is held to these.
    for mistake in (
        {"lr_scheduler": {"type": "cosine"}},
        {"lr_scheduler": {"type": "cosine", "t_max": 10, "T_max": 10}},
        {"optimizer": {"type": "adam", "momentum": 0.9}},
        {"model": {"blocks": {}}},
    ):
        assert validator.is_valid(spec | mistake) == ("extends" in spec), mistake
