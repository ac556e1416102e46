package measure

// Percent truncates a share as kubectl does: only what is full reads 100.
func Percent(share Amount) int { return int(share*100 + 1e-9) }
