import sys
import keyword

print(keyword.__spec__.name, keyword.__spec__.has_location, type(keyword.__loader__).__name__)

import importlib.machinery
import importlib.util

print(isinstance(keyword.__spec__, importlib.machinery.ModuleSpec), sys.__spec__.origin)
print(importlib.util.find_spec("colorsys").name, importlib.util.find_spec("no_such_module"))


class Finder:
    def find_spec(self, name, path, target=None):
        if name.startswith("made"):
            return importlib.util.spec_from_loader(name, self, is_package=name == "made")

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        exec("from . import part" if module.__name__ == "made" else "answer = __name__", vars(module))


sys.meta_path.insert(0, Finder())
import made
import colorsys

print(made.part.answer, made.__path__, colorsys.ONE_THIRD, importlib.reload(colorsys) is colorsys)
print("def rgb_to_hls" in colorsys.__loader__.get_source("colorsys"))
try:
    import no_such_module
except ModuleNotFoundError as error:
    print(error, error.name, error.__traceback__.tb_next)
