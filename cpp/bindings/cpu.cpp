// Names the instruction sets that this CPU can run, before any core module is loaded.
#include <Python.h>

namespace {

PyObject* instruction_sets(PyObject* /*module*/, PyObject* /*unused*/) {
#ifdef __x86_64__
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul");
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  if (avx2 && avx512) return Py_BuildValue("(sss)", "avx512", "avx2", "baseline");
  if (avx2) return Py_BuildValue("(ss)", "avx2", "baseline");
#elif defined(__aarch64__)
  return Py_BuildValue("(ss)", "neon", "baseline");
#endif
  return Py_BuildValue("(s)", "baseline");
}

PyMethodDef methods[] = {{"instruction_sets", instruction_sets, METH_NOARGS, nullptr}, {}};
PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "_cpu", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit__cpu() { return PyModule_Create(&definition); }
