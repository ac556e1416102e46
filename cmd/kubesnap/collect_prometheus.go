package main

import (
	"github.com/urfave/cli/v2"

	"kubesnap/internal/config"
	"kubesnap/internal/human"
)

func prometheusFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "prometheus", Usage: "also store containers' usage from this `URL`"},
		&cli.StringFlag{Name: "prometheus-selector", Usage: "only the series with these `LABELS`: cluster=\"prod\""},
		&cli.StringFlag{Name: "prometheus-tenant", Usage: "send this `ID` as X-Scope-OrgID"},
		&cli.StringFlag{Name: "prometheus-token-file", Usage: "a bearer token's `FILE` (or $KUBESNAP_PROMETHEUS_TOKEN)"},
		&cli.StringFlag{Name: "prometheus-user", Usage: "the `USER` for basic auth"},
		&cli.StringFlag{Name: "prometheus-password-file", Usage: "the password's `FILE` (or $KUBESNAP_PROMETHEUS_PASSWORD)"},
	}
}

// readPrometheusFlags lets each flag replace the config file's key.
func readPrometheusFlags(c *cli.Context, p *config.Prometheus) error {
	if c.IsSet("prometheus") {
		p.URL = c.String("prometheus")
	}
	for name, setting := range map[string]*string{
		"prometheus-selector": &p.Selector, "prometheus-tenant": &p.Tenant,
		"prometheus-token-file": &p.TokenFile, "prometheus-user": &p.User, "prometheus-password-file": &p.PasswordFile,
	} {
		if !c.IsSet(name) {
			continue
		}
		if p.URL == "" {
			return human.Usagef("--%s needs a Prometheus server\nGive --prometheus URL too.", name)
		}
		*setting = c.String(name)
	}
	return nil
}
