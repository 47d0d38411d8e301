""".pyc files, and what an import says when it fails."""
import compileall, importlib, importlib.util, marshal, os, py_compile, sys, sysconfig, tempfile, zipfile

folder = tempfile.TemporaryDirectory()
os.chdir(folder.name)
sys.path.insert(0, os.getcwd())
sys.dont_write_bytecode, sys.pycache_prefix = False, None


def write(path, text):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w") as file:
        file.write(text)


def load(name):
    importlib.invalidate_caches()
    sys.modules.pop(name, None)
    try:
        return __import__(name, fromlist=["word"])
    except (ImportError, AttributeError) as error:
        print(type(error).__name__, str(error).replace(os.getcwd(), "").partition(": b'")[0])


write("plain.py", "word = 'plain'\ndef where(): return where.__code__.co_filename\n")
module = load("plain")
with open(module.__cached__, "rb") as file:
    magic, names = file.read(16)[:4], {}
    exec(marshal.load(file), names)
print(module.__cached__ == importlib.util.cache_from_source(module.__file__), magic == importlib.util.MAGIC_NUMBER, names["word"])

# A file that py_compile made is used, and takes the name of the source that it is found beside.
py_compile.compile("plain.py", dfile="elsewhere.py", invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)
write("plain.py", "word = 'changed'")
print(load("plain").word, os.path.basename(load("plain").where()))

write("package/__init__.py", "word = 'package'")
write("package/part.py", "assert False\nword = __name__")
print(compileall.compile_dir("package", quiet=2, legacy=True, optimize=1))
os.remove("package/__init__.py")
os.remove("package/part.py")
print(load("package").word, load("package.part").word, type(load("package").__loader__).__name__)

with zipfile.ZipFile("bundle.zip", "w") as archive:
    archive.write("package/part.pyc", "zipped.pyc")
sys.path.append("bundle.zip")
print(load("zipped").word)
write("foreign.pyc", "not compiled code at all")
load("foreign")

write("hen.py", "import egg\nword = 1")
write("egg.py", "import hen\nhen.word")
load("hen")
write("egg.py", "from hen import word")
load("hen")


def importing_site_changes_nothing():
    before = sys.path[:] = ["", *sys.path, "relative"]
    import site
    return site.getusersitepackages() == site.USER_SITE and sys.path == before


def the_library_is_where_sysconfig_says():
    return os.path.dirname(os.__file__) == sysconfig.get_path("stdlib")


def packages_are_kept_apart_from_cpythons():
    import site
    name = "python" if sys.implementation.name == "cpython" else sys.implementation.name
    user, environment = sysconfig.get_path("purelib", "posix_user"), sysconfig.get_path("purelib", "venv", {"base": "/v"})
    return user == site.USER_SITE, f"/{name}3.14/" in user, sysconfig.get_path("purelib") in site.getsitepackages(), environment


print(importing_site_changes_nothing(), the_library_is_where_sysconfig_says(), packages_are_kept_apart_from_cpythons())
os.chdir("/")
folder.cleanup()
