"""Translates each assertion about a descriptor in a C++ file, so that the values stand once, and checks it."""

import re
import sys
import unittest
from pathlib import Path

from nvptx import descriptor
from nvptx.descriptor import Tcgen05Swizzle, WgmmaDescriptor

SOURCE = Path(sys.argv.pop()).read_text().partition("using namespace nvptx;")[2].partition("template")[0]


def camel_case(name):
    return "".join(word.capitalize() for word in name.split("_"))


class Descriptors(unittest.TestCase):
    def test_they_have_the_values_of_cpp(self):
        names = vars(descriptor) | {"true": True, "false": False}
        for builder, name in re.findall(r"constexpr (\w+) (\w+);", SOURCE):
            names[name] = names[camel_case(builder)]()
        assertions = re.findall(r"static_assert\(([^;]*?) ==\s+(\w+)", SOURCE)
        self.assertEqual(len(assertions), SOURCE.count("static_assert"))
        for built, expected in assertions:
            built = re.sub(r"(\w+)::(\w+)", lambda path: f"{camel_case(path[1])}.{path[2].upper()}", built)
            # C++ writes a step back as a large unsigned number.
            built = re.sub(r"advance\((0xf\w{7})\)", r"advance(\1 - 2**32)", built)
            self.assertEqual(eval(f"({built}).bits", names), int(expected, 0), built)

    def test_a_constant_that_does_not_fit_is_refused(self):
        for method, value, error, message in [
            ("stride_offset", 1000, ValueError, "from 0 to 262128 in steps of 16"),
            ("stride_offset", 1 << 18, ValueError, "from 0 to 262128"),
            ("base_offset", 8, ValueError, "from 0 to 7"),
            ("base_offset", 1.0, TypeError, "must be an int"),
            ("address", 8, ValueError, "in steps of 16"),
            ("advance", 8, ValueError, "in steps of 16"),
            ("advance", -16, ValueError, "the new address must be from 0"),
            ("swizzle", Tcgen05Swizzle.BYTES128, TypeError, "must be a WgmmaSwizzle"),
        ]:
            with self.subTest(method), self.assertRaisesRegex(error, message):
                getattr(WgmmaDescriptor(), method)(value)


unittest.main()
