// Package secrets recognises secret-shaped paths, and redacts secrets in text.
package secrets
