// Command pulumi-resource-kubernetes serves Pulumi's own Kubernetes provider.
// Upstream's main embeds generated schemas that are not in the module; a program needs neither.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version"
)

func main() {
	provider.Serve("kubernetes", version.Version, []byte("{}"), []byte("{}"))
}
