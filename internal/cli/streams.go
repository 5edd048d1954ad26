package cli

import (
	"context"
	"io"
	"os"

	xterm "golang.org/x/term"

	"ghostfire/internal/logging"
)

// stream is stdout or stderr. What is printed while a game runs goes to its queue, which never waits.
type stream struct {
	io.Writer
	queue    *logging.AsyncWriter
	terminal bool
}

// newStdout waits for its reader until a signal comes, since it carries results.
func newStdout(ctx context.Context, out io.Writer) stream {
	queue := logging.NewAsyncWriter(out)
	return stream{Writer: queue.Blocking(ctx), queue: queue, terminal: isTerminal(out)}
}

func newStderr(out io.Writer) stream {
	queue := logging.NewAsyncWriter(out)
	return stream{Writer: queue, queue: queue, terminal: isTerminal(out)}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && xterm.IsTerminal(int(file.Fd()))
}
