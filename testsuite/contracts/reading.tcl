# Reads the standard contracts as text, and the toolchain's symbol tables, for the tests here.

proc standard_text {pattern} {
    foreach file [glob $::srcdir/../policylang/std/$pattern] {
        append text [read_file $file]
    }
    regsub -all {\s+} [regsub -all -line {#.*} $text {}] { }
}

proc words_of {text} {
    regexp -all -inline {[\w-]+} $text
}

# Every capability that some call may use.
proc possible_uses {clauses} {
    set uses {}
    foreach {- list} [regexp -all -inline {uses ([\w-]+(?:, [\w-]+)*)} $clauses] {
        lappend uses {*}[words_of $list]
    }
    lsort -unique $uses
}

# One dictionary for each name: name, variable, clauses and uses; with a prototype, also result and
# parameters.
proc standard_contracts {} {
    set text [standard_text {{libm,libgcc,runtimes,glibc/*}.policy}]
    foreach {- head clauses} [regexp -all -inline {contract ([^\{]*) \{([^\}]*)\}} $text] {
        set entry [dict create clauses $clauses uses [possible_uses $clauses] \
                       variable [regsub {^variable } $head {} head]]
        if {[regexp {^([^(]*[ *])(\w+)\((.*)\)(?: also (.*))?$} $head - result first list also]} {
            dict set entry result $result
            dict set entry parameters $list
            set head "$first $also"
        }
        foreach name [words_of $head] {
            lappend contracts [dict replace $entry name $name]
        }
    }
    return $contracts
}

proc contracts_by_name {} {
    concat {*}[lmap entry [standard_contracts] {list [dict get $entry name] $entry}]
}

proc toolchain_file {name {flags {}}} {
    exec gcc {*}$flags -print-file-name=$name
}

# A flat list of the name, type and address of each symbol that a file offers to others.
proc exported_symbols {path} {
    set table [expr {[string match *.so* $path] ? "--dyn-syms" : "--syms"}]
    set row {^ *\d+: (\w+) +\w+ (\w+) +(?:GLOBAL|WEAK|UNIQUE) +\w+ +(?:\d+|COM) (\w+)(?:@.*)?$}
    set symbols {}
    foreach line [split [exec readelf -W $table $path] \n] {
        if {[regexp $row $line - address type name]} {
            lappend symbols $name $type $address
        }
    }
    return $symbols
}
