version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # A failure to print to the user's own terminal has nowhere to be reported.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    depguard:
      rules:
        world:
          files: ["**/world/**", "!$test"]
          list-mode: strict
          allow: [$gostd, ghostfire/world, ghostfire/snapshot/model]
        snapshot:
          files: ["**/snapshot/**", "**/internal/engine/**", "!**/snapshot/lab/**", "!**/snapshot/example/**"]
          list-mode: strict
          allow: [$gostd, ghostfire/snapshot, ghostfire/transport, ghostfire/internal/engine, ghostfire/internal/text, go.uber.org/goleak]
        model:
          files: ["**/snapshot/model/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        example:
          files: ["**/snapshot/example/**"]
          deny:
            - { pkg: ghostfire/internal, desc: the example uses only what another module can }
        lab:
          files: ["**/snapshot/lab/**", "**/internal/lab/**", "**/internal/server/**", "**/internal/logging/**", "**/internal/statefile/**", "!$test"]
          list-mode: lax
          allow: [ghostfire/snapshot, ghostfire/transport, ghostfire/internal/engine, ghostfire/internal/lab, ghostfire/internal/logging, ghostfire/internal/server, ghostfire/internal/statefile, ghostfire/internal/text]
          deny:
            - { pkg: ghostfire, desc: every game links the lab and so it must not link the shooter }
        game:
          files: ["**/internal/shooter/**", "!$test"]
          deny:
            - { pkg: ghostfire/internal/lab, desc: only cli joins the game to the lab }
            - { pkg: ghostfire/internal/server, desc: only cli joins the game to the server }
        host:
          files: ["**/internal/engine/host/**", "!$test"]
          deny:
            - { pkg: ghostfire/internal/engine/client, desc: the host and the client share only the protocol }
        client:
          files: ["**/internal/engine/client/**", "!$test"]
          deny:
            - { pkg: ghostfire/internal/engine/host, desc: the host and the client share only the protocol }
        motion:
          files: ["**/internal/engine/motion/**", "**/snapshot/wire/**", "!$test"]
          list-mode: strict
          allow: [$gostd, ghostfire/snapshot/wire]
        transport:
          files: ["**/transport/**", "!$test"]
          list-mode: strict
          allow: [$gostd, ghostfire/transport, github.com/quic-go/quic-go, github.com/coder/websocket, golang.org/x/net/http/httpproxy, golang.org/x/net/ipv4, golang.org/x/net/ipv6, golang.org/x/sync/semaphore]
        render:
          files: ["**/render/**", "!$test"]
          list-mode: lax
          allow: [ghostfire/internal/text]
          deny:
            - { pkg: ghostfire/snapshot, desc: render knows only views }
            - { pkg: ghostfire/transport, desc: render knows only views }
            - { pkg: ghostfire/internal, desc: render knows only views }
        term:
          files: ["**/render/term/**"]
          deny:
            - { pkg: ghostfire, desc: the terminal's driver knows no game }
        quic:
          files: ["!**/transport/**"]
          deny:
            - { pkg: github.com/quic-go/quic-go, desc: only transport speaks QUIC }
        tcell:
          files: ["!**/render/**"]
          deny:
            - { pkg: github.com/gdamore/tcell, desc: only render draws }
        cli:
          files: ["**/internal/**", "**/world/**", "**/snapshot/**", "**/transport/**", "**/render/**", "!$test"]
          deny:
            - { pkg: ghostfire/internal/cli, desc: only main runs the command line }
        flags:
          files: ["!**/internal/cli/**", "!**/internal/lab/**"]
          deny:
            - { pkg: github.com/spf13/cobra, desc: only lab and cli have commands }
            - { pkg: github.com/spf13/pflag, desc: only lab and cli have flags }
        core:
          files: ["**/world/**", "**/internal/engine/**", "**/snapshot/model/**", "**/snapshot/wire/**", "**/transport/link/**", "**/transport/budget.go", "**/transport/path.go", "!**/engine/live/**", "!**/engine/measure/shared.go", "!$test"]
          deny:
            - { pkg: net, desc: the core does no I/O }
            - { pkg: os, desc: the core does no I/O }
            - { pkg: sync, desc: the core has no goroutines }
            - { pkg: crypto/rand, desc: the core is deterministic }
            - { pkg: github.com/rs/zerolog, desc: the core emits events }
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [depguard] # a driver may step rooms side by side, so their one shared list has a lock
        path: internal/engine/host/host.go
        text: "import 'sync' is not allowed"
      - linters: [revive]
        text: "exported method .*\\.(String|Error|Unwrap) should have comment"

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
