# Writes to OUTPUT a header with a digest of the product's sources under ROOT. Ranks compare it, since their programs
# differ if they were built for different processors or by different compilers, and give the same bits all the same.
file(GLOB_RECURSE sources RELATIVE ${ROOT} ${ROOT}/lib/*.[ch] ${ROOT}/lib/*.c[cu] ${ROOT}/lib/*.cuh ${ROOT}/cmd/*.[ch])
list(SORT sources)
set(digests "")
foreach(source ${sources})
    file(SHA256 ${ROOT}/${source} digest)
    string(APPEND digests "${source} ${digest}\n")
endforeach()
string(SHA256 digest "${digests}")
file(WRITE ${OUTPUT} "#define CV_SOURCE_DIGEST \"source ${digest}\"\n")
