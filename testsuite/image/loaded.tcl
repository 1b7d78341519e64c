# What the loader maps, without the fields of the ELF header that locate the section headers.
proc loaded_bytes {file} {
    set bytes [string replace [read_file $file] 60 61]
    run readelf -lW $file
    set loads [regexp -all -inline {LOAD +(\S+) \S+ \S+ (\S+)} $::stdout_text]
    string replace [string range $bytes 0 [expr {[lindex $loads end-1] + [lindex $loads end] - 3}]] 40 47
}
