project('probes', 'c', 'cpp')
cc = meson.get_compiler('c')
foreach name : ['system', 'gets', 'exit', 'absent']
  cc.has_function(name)
endforeach
cc.has_function('ZSTD_versionNumber', dependencies: cc.find_library('zstd', required: false))
cc.get_supported_link_arguments('-Wl,-z,execstack', '-Wl,--noinhibit-exec', '-Wl,--no-such-option')
cc.run('#include <stdlib.h>\nint main(void) { return system("true"); }', name: 'system')
cc.sizeof('long')

base = shared_library('base', 'base.c', link_whole: static_library('inner', 'inner.c'), install: true)
upper = shared_library('upper', 'upper.cc', link_with: base, install: true)
test('main', executable('main', 'main.c', link_with: upper, install: true, install_rpath: '$ORIGIN/../lib'))
