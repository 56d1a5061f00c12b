# Writes to OUTPUT a header with a digest of the files in SOURCES. Ranks compare it, since their programs differ if they
# were built for different processors or by different compilers, and give the same bits all the same.
list(SORT SOURCES)
set(digests "")
foreach(source ${SOURCES})
    file(SHA256 ${source} digest)
    string(APPEND digests "${source} ${digest}\n")
endforeach()
string(SHA256 digest "${digests}")
file(WRITE ${OUTPUT} "#define CV_SOURCE_DIGEST \"source ${digest}\"\n")
