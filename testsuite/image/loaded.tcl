# What the loader maps, without the fields of the ELF header that locate the section headers.
proc loaded_bytes {file} {
    set bytes [string replace [read_file $file] 60 61]
    run readelf -lW $file
    set loads [regexp -all -inline {LOAD +(\S+) \S+ \S+ (\S+)} $::stdout_text]
    string replace [string range $bytes 0 [expr {[lindex $loads end-1] + [lindex $loads end] - 3}]] 40 47
}

set program [read_file $srcdir/$subdir/data/program.c]
set other {__thread int elsewhere = 9; int read_elsewhere(void) { return elsewhere; }}

proc assert_program {what args} {
    run gcc {*}$args -o plain
    if {![assert_silent "$what: links" certify-gcc {*}$args -o program]} {
        return
    }
    assert_true "$what: loads as ld's own" {[loaded_bytes program] eq [loaded_bytes plain]}
    assert_run "$what: runs" 0 {^ok$} ./program
    run strip program
    assert_run "$what: is accepted again" 0 {^accepted} certify check program
}

proc compile_program {flags} {
    list [build_snippet c $::program $flags] [build_snippet c $::other $flags] -lm
}
