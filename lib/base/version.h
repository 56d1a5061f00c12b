/* The version of cvtrain. CMakeLists.txt reads it from here. */
#ifndef CV_BASE_VERSION_H
#define CV_BASE_VERSION_H

#define CV_VERSION "0.1.0"

#endif
