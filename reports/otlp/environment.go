package otlp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

// A signal is the part of the settings for traces or metrics that the
// exporters do not read for themselves.
type signal struct {
	on, grpc bool
	// local is set if no endpoint is named. The standard's default is plain
	// HTTP on localhost, where the exporters' own is TLS.
	local bool
	// address is set if the endpoint is host:port, which the standard allows for gRPC.
	address string
}

func signalFromEnv(name string) (signal, error) {
	setting := func(key string) string {
		return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_"+name+"_"+key), os.Getenv("OTEL_EXPORTER_OTLP_"+key)))
	}
	endpoint, protocol := setting("ENDPOINT"), strings.ToLower(setting("PROTOCOL"))
	s := signal{on: endpoint != "", grpc: protocol == "grpc", local: endpoint == ""}
	if exporters := strings.ToLower(os.Getenv("OTEL_" + name + "_EXPORTER")); exporters != "" {
		s.on = slices.Contains(strings.Split(strings.ReplaceAll(exporters, " ", ""), ","), "otlp")
	}
	if !s.on || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return signal{}, nil
	}
	if _, port, err := net.SplitHostPort(endpoint); s.grpc && err == nil && port != "" && strings.Trim(port, "0123456789") == "" && !strings.Contains(endpoint, "/") {
		s.address = endpoint
		return s, nil
	}
	// The exporters pass over a bad setting, and send elsewhere.
	if u, err := url.Parse(endpoint); !s.local && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
		return s, errors.New("the OTLP endpoint is not an http or https URL\n  hint: set OTEL_EXPORTER_OTLP_ENDPOINT to one such as http://localhost:4318")
	}
	if !slices.Contains([]string{"", "grpc", "http/protobuf", "http/json"}, protocol) {
		return s, fmt.Errorf("unknown OTLP protocol %q\n  hint: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or grpc", protocol)
	}
	return s, nil
}

func (s signal) spanExporter(ctx context.Context) (sdktrace.SpanExporter, error) {
	if s.grpc {
		return otlptracegrpc.New(ctx, append(onlyIf(s.local, otlptracegrpc.WithInsecure()), onlyIf(s.address != "", otlptracegrpc.WithEndpoint(s.address))...)...)
	}
	return otlptracehttp.New(ctx, onlyIf(s.local, otlptracehttp.WithInsecure())...)
}

func (s signal) metricExporter(ctx context.Context) (sdkmetric.Exporter, error) {
	if s.grpc {
		return otlpmetricgrpc.New(ctx, append(onlyIf(s.local, otlpmetricgrpc.WithInsecure()), onlyIf(s.address != "", otlpmetricgrpc.WithEndpoint(s.address))...)...)
	}
	return otlpmetrichttp.New(ctx, onlyIf(s.local, otlpmetrichttp.WithInsecure())...)
}

func onlyIf[T any](wanted bool, option T) []T {
	if wanted {
		return []T{option}
	}
	return nil
}
