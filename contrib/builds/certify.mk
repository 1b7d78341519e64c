# make -f Makefile -f certify.mk [CERTIFY_POLICY=/path/site.policy]
override CC = certify-gcc
override CXX = certify-g++
# Everything is made again when the policy changes. It needs GNU make 4.3.
.EXTRA_PREREQS += $(CERTIFY_POLICY)
