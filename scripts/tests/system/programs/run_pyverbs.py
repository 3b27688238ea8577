# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Usage: run_pyverbs.py FOLDER PATTERN SEED

Runs rdma-core's tests whose names match, and prints their verdicts as JSON.
Each gets its own process, because one crash must not end the run. The tests
draw random attributes, which SEED makes the same under each driver.
"""

import importlib
import json
import os
import random
import re
import signal
import sys
import unittest

TEST_SECONDS = 300


def flatten(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from flatten(test)
        else:
            yield test


def verdict(test):
    result = unittest.TestResult()
    unittest.TestSuite([test]).run(result)
    if not result.wasSuccessful():
        return "fail", "".join(text for _, text
                               in result.errors + result.failures)
    return ("skip", result.skipped[0][1]) if result.skipped else ("pass", "")


def verdict_of_a_child(test, seed):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        random.seed(f"{seed} {test.id()}")
        signal.alarm(TEST_SECONDS)
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        os.write(writing, json.dumps(verdict(test)).encode() + b"\n")
        os._exit(0)
    os.close(writing)
    with open(reading) as answer:
        line = answer.readline()
    _, status = os.waitpid(child, 0)
    return json.loads(line) if line else ("fail", f"wait status {status}")


def main(folder, pattern, seed):
    sys.path[:0] = [folder, f"{folder}/tests"]
    sys.argv[1:] = ["--dev", "mlx4_0"]
    importlib.import_module("args_parser").parser.parse_args()
    suite = unittest.defaultTestLoader.loadTestsFromModule(
        importlib.import_module("tests"))
    print(json.dumps({test.id(): verdict_of_a_child(test, seed)
                      for test in flatten(suite)
                      if re.search(pattern, test.id())}))


main(*sys.argv[1:])
