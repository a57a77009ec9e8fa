#pragma once

// cpp-httplib, as a library may use it. It is slow to compile: include this in few files.

// Each system header that declares signal(), before the macro below.
#include <openssl/ssl.h>

#include <csignal>

#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_SEND_FLAGS MSG_NOSIGNAL
// The client would otherwise wait for "100 Continue" before each body over 1 KiB.
#define CPPHTTPLIB_EXPECT_100_THRESHOLD 0
// The client matches a status line with std::regex, which takes stack for each character.
#define CPPHTTPLIB_MAX_LINE_LENGTH 8192

// The host program may link another version, whose inline functions would be merged with ours.
#define httplib livepool_httplib
// Its server's constructor would ignore SIGPIPE for the whole process.
#define signal(number, handler) static_cast<void>(0)
#include <httplib.h>
#undef signal
