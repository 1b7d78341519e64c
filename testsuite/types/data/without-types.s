	.file	"without-types.c"
	.text
	.p2align 4
	.globl	scale
	.type	scale, @function
scale:
.LFB0:
	.cfi_startproc
	leaq	(%rdi,%rdi,2), %rax
	ret
	.cfi_endproc
.LFE0:
	.size	scale, .-scale
	.globl	base
	.data
	.align 4
	.type	base, @object
	.size	base, 4
base:
	.long	2
	.ident	"GCC: (Debian 12.2.0-14+deb12u1) 12.2.0"
	.section	.note.GNU-stack,"",@progbits

.att_syntax
.set .Lcertify.start.0,".LFB0"-0
.section .certify,"oe",@progbits,.Lcertify.start.0
.ascii "\001\035\000"
.long .Lcertify.start.0+0-.
.ascii "\005\257\317\221\307aS\260\003\010\000a\003a<'(\042B$+\012\000\021"
.section .certify.names,"e",@progbits
.ascii "(\265/\375 \034\341\000\000a<'(\042B$+long int (long int)\000"
# End of the certificate.
