package cli

import (
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay/services/internal/access"
	"github.com/assay/assay/services/mesh"
)

func newCertsCommand(a *app) *cobra.Command {
	var hosts []string
	var days int
	cmd := &cobra.Command{
		Use:   "certs DIR",
		Short: "Make certificates for TLS and for mutual TLS between services",
		Long: `Write a certificate authority to DIR, with a certificate for each role, one for trusted
clients (operator), and one for the public ports (public). Run it again to renew them:
the authority is kept, and running services pick up the new files.`,
		Example: "  assay certs certs --host assay.example.com",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if days < 1 || days > 3650 {
				return usageErrorf("--days must be from 1 to 3650")
			}
			holders := []string{access.Operator}
			for _, role := range mesh.Roles() {
				holders = append(holders, string(role))
			}
			dir, expires := args[0], time.Now().AddDate(0, 0, days).UTC()
			if err := access.WriteCertificates(dir, holders, hosts, expires); err != nil {
				return err
			}
			return a.emit(map[string]string{"dir": dir, "expires": expires.Format(time.RFC3339)}, func(w io.Writer) {
				fmt.Fprintf(w, "Wrote certificates that last until %s. Keep %s off the servers.\n\n", expires.Format(time.DateOnly), filepath.Join(dir, "ca.key"))
				fmt.Fprintf(w, "Between services:  ASSAY_SERVICE_CERTS=%s\n", dir)
				fmt.Fprintf(w, "Public ports:      ASSAY_TLS_CERT=%s ASSAY_TLS_KEY=%s\n", filepath.Join(dir, "public.crt"), filepath.Join(dir, "public.key"))
				fmt.Fprintf(w, "Clients:           ASSAY_TLS_CA=%s\n", filepath.Join(dir, "ca.crt"))
			})
		},
	}
	cmd.Flags().StringSliceVar(&hosts, "host", nil, "a `NAME` or IP address that clients use, besides localhost")
	cmd.Flags().IntVar(&days, "days", 365, "how long the certificates last")
	return cmd
}
