# The ONNX export, which only the program links. protobuf-c makes the C of its messages from the system's schema.
set(onnx_generated ${CMAKE_BINARY_DIR}/generated/onnx)
add_custom_command(OUTPUT ${onnx_generated}/onnx.pb-c.c ${onnx_generated}/onnx.pb-c.h
    DEPENDS ${ONNX_SCHEMA_FOLDER}/onnx.proto
    COMMAND ${CMAKE_COMMAND} -E make_directory ${onnx_generated}
    COMMAND ${PROTOC_C} --c_out=${onnx_generated} --proto_path=${ONNX_SCHEMA_FOLDER} onnx.proto VERBATIM)
add_library(onnx_messages STATIC ${onnx_generated}/onnx.pb-c.c)
target_include_directories(onnx_messages SYSTEM PUBLIC ${onnx_generated})
target_link_libraries(onnx_messages PUBLIC PkgConfig::PROTOBUF_C)
# The linters take their files from the compile commands.
set_target_properties(onnx_messages PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

file(GLOB_RECURSE onnx_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
add_library(cvtrain_onnx STATIC ${onnx_sources})
target_link_libraries(cvtrain_onnx PUBLIC cvtrain_core PRIVATE onnx_messages)
target_link_libraries(cvtrain PRIVATE cvtrain_onnx)
