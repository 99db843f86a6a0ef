// SPDX-License-Identifier: GPL-2.0

// Goroutines take turns, until one of them follows a nil pointer.
package main

import "time"

type order struct{ price int }

var total int

//go:noinline
func charge(item *order) {
	total += item.price
}

//go:noinline
func serve(orders chan *order) {
	for item := range orders {
		time.Sleep(time.Millisecond)
		charge(item)
	}
}

func main() {
	orders := make(chan *order)
	for i := 0; i < 6; i++ {
		go serve(orders)
	}
	for i := 0; i < 100; i++ {
		orders <- &order{i}
	}
	orders <- nil
	time.Sleep(time.Hour)
}
