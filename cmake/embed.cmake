# Writes OUTPUT, a C file that holds every file under FOLDER, for src/transports/http/console.c to serve.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*.html ${FOLDER}/*.css ${FOLDER}/*.js
     ${FOLDER}/*.svg)

set(arrays "")
set(entries "")
foreach(name ${names})
    string(MAKE_C_IDENTIFIER "file_${name}" array)
    file(READ ${FOLDER}/${name} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${hex})
    string(APPEND arrays "static const unsigned char ${array}[] = { ${bytes} };\n")
    string(APPEND entries "    { \"${name}\", { (const char *)${array}, sizeof ${array} } },\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"transports/http/console.h\"\n\n${arrays}\n"
     "const struct console_file console_files[] = {\n${entries}    { 0 },\n};\n")
