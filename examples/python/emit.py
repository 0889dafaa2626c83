"""Prints LLVM IR for the named instructions, from nothing but `nvgen list --json`.

    nvgen list --json | python3 emit.py sm_90a 80 atom_acq_rel_sys_exch_b32 | llc -mcpu=sm_90a -mattr=+ptx80

Each gets a kernel that loads the arguments from an array and stores the results there. A constant gets its least value.
"""

import json
import sys
from dataclasses import dataclass
from typing import TypedDict


class Range(TypedDict):
    min: int


class Operand(TypedDict):
    type: str
    count: int
    allowed: Range | list[int] | None


class Move(TypedDict):
    operand: int
    type: str
    cast: str
    count: int


class Recipe(TypedDict):
    action: str
    inputs: list[Move]
    outputs: list[Move]


class Form(TypedDict):
    operation: str
    constants: list[int]
    recipe: Recipe | None
    target_set: str


class Instruction(TypedDict):
    name: str
    effects: list[str]
    target_set: str
    parameters: list[Operand]
    results: list[Operand]
    run: int
    assembly: dict[str, str]
    recipe: Recipe
    forms: list[Form]


@dataclass
class Value:
    type: str
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


CASTS = {"address_space": "addrspacecast", "zero_extend": "zext", "sign_extend": "sext", "truncate": "trunc"}
COLLECTIVE = {"warp", "warpgroup", "block", "cluster"}


class Kernel:
    def __init__(self) -> None:
        self.lines: list[str] = []

    def add(self, type: str, text: str) -> Value:
        value = Value(type, f"%v{len(self.lines)}")
        self.lines.append(text if type == "void" else f"{value.name} = {text}")
        return value

    def cast(self, value: Value, cast: str, type: str) -> Value:
        if cast == "keep" or value.name.lstrip("-").isdigit():
            return Value(type, value.name)
        if cast == "non_zero":
            return self.add(type, f"icmp ne {value}, 0")
        bits = "ptrtoint" if "ptr" in value.type else "inttoptr" if "ptr" in type else "bitcast"
        return self.add(type, f"{CASTS.get(cast, bits)} {value} to {type}")

    def move(self, values: list[Value], cast: str, type: str, count: int) -> list[Value]:
        """Makes `count` values of `type`: each by its cast, or else all bits regrouped."""
        if len(values) == count:
            return [self.cast(value, cast, type) for value in values]
        whole = values[0] if len(values) == 1 else Value(f"<{len(values)} x {values[0].type}>", "poison")
        for index, value in enumerate(values if len(values) > 1 else []):
            whole = self.add(whole.type, f"insertelement {whole}, {value}, i32 {index}")
        if count == 1:
            return [self.cast(whole, cast, type)]
        whole = self.cast(whole, cast, f"<{count} x {type}>")
        return [self.add(type, f"extractelement {whole}, i32 {index}") for index in range(count)]

    def emit(self, instruction: Instruction, form: Form | None, arguments: list[list[Value]]) -> list[list[Value]]:
        """Takes the values of each parameter, and gives those of each result."""
        run, effects = instruction["run"], instruction["effects"]
        if form and form["recipe"]:
            recipe, callee, constants = form["recipe"], "@" + form["operation"], form["constants"]
        else:
            statement = '"{text}", "{constraints}"'.format_map(instruction["assembly"])
            recipe, callee, constants = instruction["recipe"], f"asm {'sideeffect ' if effects else ''}{statement}", []
        operands = arguments + [[Value("", str(constant))] for constant in constants]
        inputs = [
            str(value)
            for move in recipe["inputs"]
            for value in self.move(operands[move["operand"]], move["cast"], move["type"], move["count"] or run)
        ]
        types = [move["type"] for move in recipe["outputs"] for _ in range(move["count"] or run)]
        type = "{" + ", ".join(types) + "}" if len(types) > 1 else types[0] if types else "void"
        convergent = " convergent" if COLLECTIVE.intersection(effects) else ""
        call = self.add(type, f"call {type} {callee}({', '.join(inputs)}){convergent}")
        outputs = (
            self.add(type, f"extractvalue {call}, {index}") if len(types) > 1 else call
            for index, type in enumerate(types)
        )
        results: list[list[Value]] = [[] for _ in instruction["results"]]
        for move in recipe["outputs"]:
            result, own = instruction["results"][move["operand"]], [next(outputs) for _ in range(move["count"] or run)]
            results[move["operand"]] = self.move(own, move["cast"], result["type"], result["count"] or run)
        return results

    def place(self) -> Value:
        return self.add("ptr", f"getelementptr i128, ptr %data, i32 {len(self.lines)}")

    def argument(self, parameter: Operand) -> Value:
        if allowed := parameter["allowed"]:
            return Value(parameter["type"], str(allowed[0] if isinstance(allowed, list) else allowed["min"]))
        return self.add(parameter["type"], f"load {parameter['type']}, {self.place()}")


def main() -> None:
    architecture, ptx, *names = sys.argv[1:]
    database = json.load(sys.stdin)
    instructions: dict[str, Instruction] = {entry["name"]: entry for entry in database["instructions"]}

    def is_there(entry: Instruction | Form) -> bool:
        first, last = database["target_sets"][entry["target_set"]]["ptx"].get(architecture, (0, -1))
        return int(ptx) in range(first, last + 1)

    def is_call(form: Form) -> bool:
        return form["recipe"] is not None and form["recipe"]["action"] == "intrinsic" and is_there(form)

    print('target triple = "nvptx64-nvidia-cuda"')
    for name in names:
        if name not in instructions or not is_there(instructions[name]):
            sys.exit(f"{architecture} with PTX {ptx} has no instruction {name}")
        instruction, kernel = instructions[name], Kernel()
        arguments = [
            [kernel.argument(parameter) for _ in range(parameter["count"] or instruction["run"])]
            for parameter in instruction["parameters"]
        ]
        for values in kernel.emit(instruction, next(filter(is_call, instruction["forms"]), None), arguments):
            for value in values:
                kernel.add("void", f"store {value}, {kernel.place()}")
        print(f"\ndefine ptx_kernel void @{name}(ptr %data) convergent {{", *kernel.lines, "ret void\n}", sep="\n  ")


if __name__ == "__main__":
    main()
