/* `accept interfaces signed by`: objects whose interfaces are taken on another machine's word. */
#ifndef CERTIFY_LINK_VOUCHERS_H
#define CERTIFY_LINK_VOUCHERS_H

#include "verifier/link/judge.h"

typedef ARRAY(struct voucher *) voucher_list;

/* Gives each object that is yet to be read the signed interfaces that lie beside it, if a statement
   covers it. They last until they are closed. */
void vouchers_open(struct program *program, voucher_list *vouchers);
void vouchers_close(struct program *program, voucher_list *vouchers);

/* Whether the unit, which has a voucher and its sha256, now has its interface. Threads may share
   the voucher. */
bool voucher_redeem(struct unit *unit);

/* Warns of the signed interfaces that were not used, and of keys that cannot be read. */
void report_vouchers(struct judge *judge);

#endif
