package human

import "testing"

func TestWording(t *testing.T) {
	tenth := 0.1
	for _, c := range [][2]string{
		{Number(3 * tenth), "0.3"},
		{Number(1 << 34), "17179869184"},
		{Number(1e21), "1000000000000000000000"},
		{Number(1e-9), "0.000000001"},
		{Number(2.0 / 3), "0.666666666667"},
		{Size(1023), "1023"},
		{Size(1<<20 - 1), "1Mi"},
		{Size(-2 << 30), "-2Gi"},
		{Cores(0.075), "75m"},
		{Cores(1.5), "1.5"},
		{Count(1, "class"), "1 class"},
		{Count(2, "class"), "2 classes"},
		{Count(2, "copy"), "2 copies"},
		{Count(0, "day"), "0 days"},
		{Nearest("qeury", []string{"prune", "query"}), "query"},
		{Nearest("xylophone", []string{"prune", "query"}), ""},
		{Printable("café\x1b[2J"), `café\x1b[2J`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
