"""How lit runs a test: whole, or split between a machine that compiles and one that runs."""
import itertools
import os
import re
import shlex
from pathlib import Path

import lit.formats
from lit import Test, TestRunner

# A compile that is a command of its own, so that a copy of its output can stand for it.
COMPILE = re.compile(r"(?:^|(?<=&&))\s*(?:hipsan-cc|clang\+*|g\+\+|gcc) [^|&;<>]*?-o (\S+)[^|&;<>]*(?=&&|$)")
PREPARE = re.compile(r"\s*(split-file|mkdir|rm|cd|cp|ar) [^|;]*$")
BUILD_TOOL = re.compile(r"(?:^|[\s|&(])(hipsan-cc|clang[-+\w]*|g\+\+|gcc|opt|llc|llvm-[-\w]+|cmake|ctest|make)\s")

# Reports quote source lines. A descriptor gives the sources one path on both machines.
ROOT = shlex.quote(str(Path(__file__).parents[2]))
SOURCES = 9


class Whole(lit.formats.ShTest):
    def __init__(self):
        super().__init__(execute_external=True)

    def run(self, test, lit_config):
        return super().execute(test, lit_config)

    def execute(self, test, lit_config):
        result = self.run(test, lit_config)
        if result.code == Test.UNSUPPORTED:
            # A directory's lit.local.cfg may set `unsupported` to its reason.
            reason = test.config.unsupported or result.output
            print(f"SKIPPED: {'/'.join(test.path_in_suite)}: {reason}", flush=True)
        return result


class Split(Whole):
    def __init__(self, store):
        super().__init__()
        self.store = store

    def run(self, test, lit_config):
        if test.config.unsupported:
            return super().run(test, lit_config)
        script = TestRunner.parseIntegratedTestScript(test)
        if isinstance(script, Test.Result):
            return script
        directory, base = TestRunner.getTempPaths(test)
        script = TestRunner.applySubstitutions(script, TestRunner.getDefaultSubstitutions(test, directory, base),
                                               dict.fromkeys(test.config.available_features, True))
        lines = [re.fullmatch(TestRunner.kPdbgRegex, line).groups() for line in script]
        for _, command in lines:
            if tool := BUILD_TOOL.search(COMPILE.sub("", command)):
                return Test.Result(Test.UNSUPPORTED, f"Test runs {tool[1]}, which a kit lacks")

        stem = os.path.join(self.store, "-".join(test.path_in_suite))
        slots = (shlex.quote(f"{stem}.{number}") for number in itertools.count())
        script = [TestRunner.buildPdbgCommand(where, self.rewrite(command.strip() or "true", slots))
                  for where, command in lines]
        script.insert(0, TestRunner.buildPdbgCommand("the sources", f"exec {SOURCES}<{ROOT}"))
        return TestRunner._runShTest(test, lit_config, True, script, base)


class Packing(Split):
    def rewrite(self, command, slots):
        steps = []
        for step in command.split("&&"):
            if compile := COMPILE.match(step):
                steps += [f"{step} -fdebug-prefix-map={ROOT}=/proc/self/fd/{SOURCES}", f"cp {compile[1]} {next(slots)}"]
            elif PREPARE.match(step):
                steps.append(f"{{ {step} || true; }}")  # it may need what only a run leaves
        return " && ".join(steps or ["true"])


class Unpacking(Split):
    def rewrite(self, command, slots):
        return COMPILE.sub(lambda compile: f" cp {next(slots)} {compile[1]} ", command)
