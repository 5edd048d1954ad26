package main

import "ghostfire/snapshot/lab"

func main() { lab.Main(game, hunt) }
