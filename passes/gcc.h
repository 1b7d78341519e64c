/* GCC's headers, in the one order that they accept. */
#ifndef CERTIFY_PASSES_GCC_H
#define CERTIFY_PASSES_GCC_H

#include <gcc-plugin.h>

#include <backend.h>
#include <target.h>

#include <rtl.h>
#include <tree.h>

#include <memmodel.h>
#include <stringpool.h>

#include <attribs.h>
#include <calls.h>
#include <cgraph.h>
#include <emit-rtl.h>
#include <insn-config.h>
#include <output.h>
#include <regs.h>
#include <rtl-iter.h>
#include <tm_p.h>

#include <function-abi.h>

#endif
