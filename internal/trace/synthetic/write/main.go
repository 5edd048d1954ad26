// Write prints one of the synthetic traces as CSV, for ghostfire sim --trace or for another library.
package main

import (
	"flag"
	"log"
	"os"

	"ghostfire/internal/trace/synthetic"
)

func main() {
	name := flag.String("workload", "mixed", "the kind of motion")
	entities := flag.Int("entities", 50, "how many entities")
	seed := flag.Uint64("seed", 1, "the random seed")
	flag.Parse()
	log.SetFlags(0)
	var names []string
	for _, workload := range synthetic.All {
		names = append(names, workload.Name)
		if workload.Name == *name && *entities > 0 {
			if _, err := os.Stdout.Write(workload.Generate(*entities, *seed)); err != nil {
				log.Fatal(err)
			}
			return
		}
	}
	log.Fatalf("give one entity or more, and a workload of %v", names)
}
