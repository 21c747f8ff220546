// Command pulumi-language-nodejs is a stand-in for Pulumi's Node.js language host, which is in no Go module.
// It only starts the SDK's own launcher, as the official host does for a project with `typescript: false`.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"strconv"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// The launcher exits with this code once it has shown the error itself.
const errorAlreadyShown = 32

const launcher = "require.resolve('@pulumi/pulumi/cmd/run')"

type host struct {
	rpc.UnimplementedLanguageRuntimeServer
	engine string
}

func (host) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{}, nil
}

func (host) GetRequiredPlugins(context.Context, *rpc.GetRequiredPluginsRequest) (*rpc.GetRequiredPluginsResponse, error) {
	return &rpc.GetRequiredPluginsResponse{}, nil
}

func (h host) Run(ctx context.Context, request *rpc.RunRequest) (*rpc.RunResponse, error) {
	resolve := exec.CommandContext(ctx, "node", "--eval", "process.stdout.write("+launcher+")")
	resolve.Dir = request.Info.ProgramDirectory
	script, err := resolve.Output()
	if err != nil {
		return &rpc.RunResponse{Error: "@pulumi/pulumi is not installed in " + resolve.Dir + ": " + err.Error()}, nil
	}

	args := []string{
		string(script),
		"--monitor", request.MonitorAddress,
		"--engine", h.engine,
		"--organization", request.Organization,
		"--project", request.Project,
		"--root-directory", request.Info.RootDirectory,
		"--stack", request.Stack,
		"--pwd", request.Pwd,
		"--parallel", strconv.Itoa(int(request.Parallel)),
	}
	if request.DryRun {
		args = append(args, "--dry-run")
	}
	program := exec.CommandContext(ctx, "node", append(args, request.Info.EntryPoint)...)
	program.Stdout, program.Stderr = os.Stdout, os.Stderr
	program.Env = os.Environ()
	if len(request.Config) > 0 {
		program.Env = append(program.Env, jsonVariable("PULUMI_CONFIG", request.Config))
	}
	if len(request.ConfigSecretKeys) > 0 {
		program.Env = append(program.Env, jsonVariable("PULUMI_CONFIG_SECRET_KEYS", request.ConfigSecretKeys))
	}

	var exit *exec.ExitError
	switch err := program.Run(); {
	case err == nil:
		return &rpc.RunResponse{}, nil
	case errors.As(err, &exit) && exit.ExitCode() == errorAlreadyShown:
		return &rpc.RunResponse{Bail: true}, nil
	default:
		return &rpc.RunResponse{Error: "the program failed: " + err.Error()}, nil
	}
}

func jsonVariable[T map[string]string | []string](name string, value T) string {
	text, _ := json.Marshal(value) // strings always encode
	return name + "=" + string(text)
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer()
	rpc.RegisterLanguageRuntimeServer(server, host{engine: os.Args[len(os.Args)-1]})
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	log.Fatal(server.Serve(listener))
}
