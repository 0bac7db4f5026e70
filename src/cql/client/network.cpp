#include "cql/client/network.h"

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <filesystem>
#include <thread>

#include "base/error.h"

namespace cqlferry::cql {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

asio::ssl::context make_tls(const TlsConfig& config) {
    asio::ssl::context tls(asio::ssl::context::tls_client);
    SSL_CTX_set_min_proto_version(tls.native_handle(), TLS1_2_VERSION);
    tls.set_verify_mode(asio::ssl::verify_peer);
    error_code error;
    const auto check = [&](const char* what, const std::string& path) {
        if (error) refuse("cannot load {} from {}: {}", what, path, error.message());
    };
    if (config.ca_file.empty()) {
        tls.set_default_verify_paths();
        // OpenSSL's defaults are not the system's, so add those of Debian, of Red Hat old and new, and of SUSE.
        for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                                   "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem"}) {
            if (!std::filesystem::exists(bundle, error)) continue;
            error = tls.load_verify_file(bundle, error);
            check("the system's certificate authorities", bundle);
        }
    } else {
        error = tls.load_verify_file(config.ca_file, error);
        check("certificate authorities", config.ca_file);
    }
    if (!config.cert_file.empty()) {
        error = tls.use_certificate_chain_file(config.cert_file, error);
        check("a certificate", config.cert_file);
        const std::string& key_file = config.key_file.empty() ? config.cert_file : config.key_file;
        error = tls.use_private_key_file(key_file, asio::ssl::context::pem, error);
        check("the certificate's key", key_file);
    }
    return tls;
}

bool is_ip(const std::string& host) {
    error_code error;
    asio::ip::make_address(host, error);
    return !error;
}

bool certifies(X509* certificate, const std::string& name) {
    return is_ip(name) ? X509_check_ip_asc(certificate, name.c_str(), 0) == 1
                       : X509_check_host(certificate, name.data(), name.size(), 0, nullptr) == 1;
}

/// Kept alive by its pending operations, which do nothing once it is closed.
class Socket : public std::enable_shared_from_this<Socket> {
public:
    Socket(asio::io_context& io, asio::ssl::context* tls, Dial dial, Link::Events& events)
        : dial_(std::move(dial)), events_(&events), resolver_(io), socket_(io), pause_(io) {
        if (tls) tls_ = std::make_unique<asio::ssl::stream<tcp::socket&>>(socket_, *tls);
    }

    void open();
    void flush();

    void close() {
        events_ = nullptr;
        error_code ignored;
        ignored = socket_.close(ignored);
    }

private:
    /// A completion handler that runs `step` if the operation succeeded and the socket is still wanted.
    template <class Step>
    auto then(Step step) {
        return [self = shared_from_this(), step = std::move(step)](const error_code& error, auto&&... results) -> void {
            if (!self->events_) return;
            error ? self->broke(error) : step(results...);
        };
    }

    void connect(const tcp::resolver::results_type& endpoints);
    void secure(const tcp::endpoint& peer);
    void begin(const tcp::endpoint& peer);
    void read();
    void write();
    void broke(const error_code& error);

    Dial dial_;
    Link::Events* events_;
    tcp::resolver resolver_;
    tcp::socket socket_;
    asio::steady_timer pause_;
    std::unique_ptr<asio::ssl::stream<tcp::socket&>> tls_;
    std::string distrust_;  // Why the server's certificate was not accepted.
    std::string input_ = std::string(4096, '\0');
    std::string output_;
    bool writing_ = false;
};

void Socket::open() {
    resolver_.async_resolve(dial_.address.host, std::to_string(dial_.address.port), tcp::resolver::numeric_service,
                            then([this](const tcp::resolver::results_type& endpoints) { connect(endpoints); }));
}

void Socket::connect(const tcp::resolver::results_type& endpoints) {
    if (dial_.local_port == 0) {
        asio::async_connect(socket_, endpoints, then([this](const tcp::endpoint& peer) { secure(peer); }));
        return;
    }
    const tcp::endpoint peer = *endpoints.begin();
    error_code error;
    if (socket_.open(peer.protocol(), error) || socket_.bind({peer.protocol(), dial_.local_port}, error)) {
        broke(error);
    } else {
        socket_.async_connect(peer, then([this, peer] { secure(peer); }));
    }
}

void Socket::secure(const tcp::endpoint& peer) {
    error_code ignored;
    ignored = socket_.set_option(tcp::no_delay(true), ignored);
    if (!tls_) {
        begin(peer);
        return;
    }
    const std::string& host = dial_.address.host;
    if (!is_ip(host)) SSL_set_tlsext_host_name(tls_->native_handle(), host.c_str());
    dial_.names.push_back(host);
    tls_->set_verify_callback([this](bool trusted, asio::ssl::verify_context& context) {
        X509_STORE_CTX* store = context.native_handle();
        const auto named = [&](const std::string& name) { return certifies(X509_STORE_CTX_get0_cert(store), name); };
        if (!trusted) {
            distrust_ = X509_verify_cert_error_string(X509_STORE_CTX_get_error(store));
        } else if (std::ranges::none_of(dial_.names, named)) {
            distrust_ = "it is not for the host name " + dial_.address.host;
        }
        return distrust_.empty();
    });
    tls_->async_handshake(asio::ssl::stream_base::client, then([this, peer] { begin(peer); }));
}

void Socket::begin(const tcp::endpoint& peer) {
    events_->connected(peer.address().to_string(), peer.address().is_loopback());
    read();
}

void Socket::read() {
    constexpr size_t largest_read = size_t{256} << 10;
    auto handler = then([this](size_t size) {
        events_->received(Bytes(input_).substr(0, size));
        if (!events_) return;
        const bool more_waits = size == input_.size() || tls_;
        if (size == input_.size() && size < largest_read) input_.resize(size * 4);
        if (const Duration pause = more_waits ? 0s : events_->read_pause(); pause > 0s) {
            pause_.expires_after(pause);
            pause_.async_wait(then([this] { read(); }));
        } else {
            read();
        }
    });
    tls_ ? tls_->async_read_some(asio::buffer(input_), std::move(handler))
         : socket_.async_read_some(asio::buffer(input_), std::move(handler));
}

void Socket::flush() {
    if (std::exchange(writing_, true)) return;
    asio::post(socket_.get_executor(), [handler = then([this] { write(); })] { handler(error_code()); });
}

void Socket::write() {
    events_->take_output(output_);
    writing_ = !output_.empty();
    if (!writing_) return;
    const auto all_at_once = [](const error_code& error, size_t) { return error ? 0 : SIZE_MAX; };
    auto handler = then([this](size_t) { write(); });
    tls_ ? asio::async_write(*tls_, asio::buffer(output_), all_at_once, std::move(handler))
         : asio::async_write(socket_, asio::buffer(output_), all_at_once, std::move(handler));
}

void Socket::broke(const error_code& error) {
    Breakdown breakdown{.message = error.message()};
    if (!distrust_.empty()) {
        breakdown = {Breakdown::Cause::refusal, "its TLS certificate is not trusted: " + distrust_};
    } else if (error.category() == asio::error::get_ssl_category()) {
        breakdown = {Breakdown::Cause::refusal, "TLS failed: " + error.message()};
    } else if (error == asio::error::eof || error == asio::ssl::error::stream_truncated) {
        breakdown.message = "the server closed the connection";
    }
    Link::Events* events = events_;
    close();
    events->broke(breakdown);
}

class SocketLink : public Link {
public:
    explicit SocketLink(std::shared_ptr<Socket> socket) : socket_(std::move(socket)) { socket_->open(); }
    ~SocketLink() override { socket_->close(); }
    void flush() override { socket_->flush(); }

private:
    std::shared_ptr<Socket> socket_;
};

void repeat(std::unique_ptr<asio::steady_timer> timer, Duration period, Network::Task task) {
    asio::steady_timer& waiter = *timer;
    waiter.expires_after(period);
    waiter.async_wait([timer = std::move(timer), period, task = std::move(task)](const error_code&) mutable {
        task();
        repeat(std::move(timer), period, std::move(task));
    });
}

}  // namespace

struct Network::State {
    std::optional<asio::ssl::context> tls;
    asio::io_context io{1};
    asio::executor_work_guard<asio::io_context::executor_type> work = asio::make_work_guard(io);
    std::jthread thread;
};

Network::Network(const TlsConfig& tls) : state_(std::make_unique<State>()) {
    if (tls.enabled) state_->tls = make_tls(tls);
    state_->thread = std::jthread([this] { state_->io.run(); });
}

Network::~Network() { stop(); }

void Network::stop() {
    state_->io.stop();
    if (state_->thread.joinable()) state_->thread.join();
}

void Network::post(Task task) { asio::post(state_->io, std::move(task)); }

void Network::every(Duration period, Task task) {
    repeat(std::make_unique<asio::steady_timer>(state_->io), period, std::move(task));
}

std::unique_ptr<Link> Network::dial(const Dial& dial, Link::Events& events) {
    auto& tls = state_->tls;
    return std::make_unique<SocketLink>(std::make_shared<Socket>(state_->io, tls ? &*tls : nullptr, dial, events));
}

std::optional<std::string> confirmed_name(const std::string& ip) {
    asio::io_context io;
    tcp::resolver resolver(io);
    error_code error;
    const tcp::endpoint endpoint(asio::ip::make_address(ip, error), 0);
    for (const auto& reverse : resolver.resolve(endpoint, error)) {
        for (const auto& forward : resolver.resolve(reverse.host_name(), "0", error)) {
            if (forward.endpoint() == endpoint) return reverse.host_name();
        }
    }
    return std::nullopt;
}

}  // namespace cqlferry::cql
