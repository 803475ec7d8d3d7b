# The actions import the jitterlab Python package, which the wheel installs beside this collection.
namespace: jitterlab
name: lab
version: 0.1.0
readme: README.md
authors: [The jitterlab maintainers]
description: Provision real-time Linux hosts and measure their latency
license_file: LICENSE
repository: ""
tags: [linux, networking, tools]
dependencies:
  community.general: ">=9.0.0"
build_ignore:
  - .*
  - ansible.cfg
  - bench
  - build
  - data
  - dist
  - responder/build
  - responder/jitterprobe
  - setup
  - src
  - tests
