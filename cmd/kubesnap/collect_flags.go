package main

import (
	"slices"
	"time"

	"github.com/urfave/cli/v2"
	"k8s.io/client-go/tools/clientcmd"

	"kubesnap/collect"
	"kubesnap/internal/config"
	"kubesnap/internal/human"
)

// liveFlags say which cluster to list, and what of it.
func liveFlags(contextUsage string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "kubeconfig", Usage: "the kubeconfig `FILE` (or $KUBECONFIG)"},
		&cli.StringSliceFlag{Name: "context", Usage: contextUsage, KeepSpace: true},
		clusterFlag(),
		&cli.StringSliceFlag{Name: "namespace", Aliases: []string{"n"}, Usage: "collect only this `NAMESPACE` (repeatable)"},
		&cli.BoolFlag{Name: "all-namespaces", Aliases: []string{"A"}, Usage: "collect every namespace, as by default; overrides -n"},
		&cli.StringSliceFlag{Name: "include", Usage: "also collect this `RESOURCE`, as kubectl names it (repeatable)"},
		&cli.StringSliceFlag{Name: "exclude", Usage: "do not collect this `RESOURCE` (repeatable)"},
		&cli.DurationFlag{Name: "timeout", Value: 15 * time.Minute, Usage: "end a snapshot after `DURATION`, with what it has"},
	}
}

// connectionFlags are kubectl's.
func connectionFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "server", Aliases: []string{"s"}, Usage: "the API server's `URL`, in place of the context's"},
		&cli.StringFlag{Name: "as", Usage: "impersonate this `USER`"},
		&cli.StringSliceFlag{Name: "as-group", Usage: "with --as, impersonate this `GROUP` (repeatable)"},
		&cli.StringFlag{Name: "request-timeout", Usage: "retry any request that takes longer than `DURATION`"},
	}
}

// liveOptions reads liveFlags, and connectionFlags if the command has them. It sets
// Context only if exactly one is given.
func liveOptions(c *cli.Context) (collect.LiveOptions, error) {
	options := collect.LiveOptions{
		Kubeconfig: c.String("kubeconfig"), Cluster: c.String("cluster"),
		Server: c.String("server"), As: c.String("as"), AsGroups: c.StringSlice("as-group"),
		Include: c.StringSlice("include"), Exclude: c.StringSlice("exclude"),
		Timeout: c.Duration("timeout"), Version: version,
	}
	if !c.Bool("all-namespaces") {
		options.Namespaces = c.StringSlice("namespace")
	}
	contexts := contextNames(c)
	if len(contexts) == 1 {
		options.Context = contexts[0]
	}
	flags := &flagReader{Context: c}
	flags.refuseIf(c.Args().Present(), "%s takes no arguments, but was given %q\nChoose the cluster with --context, and kinds with --include and --exclude.",
		c.Command.Name, c.Args().First())
	flags.refuseEmpty("", "kubeconfig", "cluster", "server", "as")
	flags.refuseIf(slices.Contains(contexts, ""), "--context is empty")
	flags.refuseIf(len(contexts) > 0 && c.Bool("all-contexts"), "--context and --all-contexts cannot be combined")
	if text := c.String("request-timeout"); c.IsSet("request-timeout") {
		timeout, err := clientcmd.ParseTimeout(text)
		options.RequestTimeout = timeout
		flags.refuseIf(err != nil || timeout < 0, "--request-timeout cannot be %q\nGive a duration such as 30s, or 0 for no limit.", text)
	}
	return options, flags.err
}

// contextNames returns each --context once, in the order given.
func contextNames(c *cli.Context) (names []string) {
	for _, name := range c.StringSlice("context") {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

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
