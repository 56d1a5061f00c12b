/* Running exported models in ONNX Runtime. */
#ifndef CV_TESTS_EXPORT_RUNTIME_H
#define CV_TESTS_EXPORT_RUNTIME_H

/* Every model in the test's folder must give what is expected of it, as run_onnx.py says. Returns that script's JSON.
 * One process runs them all, since Python is slow to start. */
const char *run_in_onnx_runtime(void);

#endif
