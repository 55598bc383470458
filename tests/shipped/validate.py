"""Reads a schema and named documents as JSON, and prints a line for each fault."""

import json
import sys

from jsonschema import Draft202012Validator

schema, documents = json.load(sys.stdin)
Draft202012Validator.check_schema(schema)
validator = Draft202012Validator(schema)
for name, document in documents:
    for error in validator.iter_errors(document):
        print(name, list(error.absolute_path), error.message[:300])
