// Package e2e runs the built command and functions against moto and AWS's Lambda
// emulator, on loopback. Run it with "make e2e".
package e2e
