name: locard
version: ${VERSION}
arch: ${PROCESSOR}
platform: linux
section: admin
priority: optional
maintainer: The Locard authors
license: MIT
description: Acquire, verify and analyze the records of AI coding agents
rpm:
  buildhost: localhost
contents:
  - { src: locard, dst: /usr/bin/locard, file_info: { mode: 0755 } }
  - { src: share/man/*.1.gz, dst: /usr/share/man/man1/ }
  - { src: share/completions/locard.bash, dst: /usr/share/bash-completion/completions/locard }
  - { src: share/completions/locard.fish, dst: /usr/share/fish/vendor_completions.d/locard.fish }
  - { src: share/completions/locard.zsh, dst: /usr/share/zsh/vendor-completions/_locard, packager: deb }
  - { src: share/completions/locard.zsh, dst: /usr/share/zsh/site-functions/_locard, packager: rpm }
  - { src: share/LICENSE, dst: /usr/share/doc/locard/copyright }
  - { src: share/README.md, dst: /usr/share/doc/locard/README.md }
  - { src: share/docs, dst: /usr/share/doc/locard/docs, type: tree }
