/* A run's config.yaml: its settled spec, under a heading whose fingerprints tie it to the run's checkpoints. */
#ifndef CV_RUN_FILES_CONFIG_FILE_H
#define CV_RUN_FILES_CONFIG_FILE_H

#include "yaml/node.h"

bool cv_config_file_write(const char *path, const cv_yaml *spec, const char *data_fingerprint, cv_error *err);

/* These three are false, too, for a file that cannot be read. */
bool cv_config_file_is_ours(const char *path);
bool cv_config_file_has_data(const char *path, const char *data_fingerprint);
bool cv_config_file_has_run(const char *path, const cv_yaml *spec, const char *data_fingerprint);

#endif
